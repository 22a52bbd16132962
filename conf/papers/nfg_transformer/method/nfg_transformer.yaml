# @package _global_
defaults:
  - _game_networks
  - _self_

method:
  name: nfg_transformer
  _target_: paperrun.methods.nfg_transformer.module.Transformer
  about:
    summary: Finds equilibria of normal-form games of any size, or completes tables of win rates.
    published:
      ours:
        - The paper's main text gives no training recipe, so ours is based on the released code's default.
  width: ${by_scale:8,32,64}  # D, of an action's embedding
  attention_width: ${method.width}  # of queries, keys and values, over all heads
  heads: ${by_scale:2,4,8}  # of each attention layer
  blocks: ${by_scale:2,3,8}  # K: how often the embeddings are refined
  action_layers: ${by_scale:1,1,2}  # A: self-attention over all actions, in each block
  activation_checkpointing: false  # run each block again in the backward pass, which saves memory
