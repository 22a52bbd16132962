# @package _global_
defaults:
  - _assembly
  - _self_

method:
  name: gapn
  _target_: paperrun.methods.gapn.module.Gapn
  about:
    summary: Learns in which order to dock a protein complex together from the dimers of its chains.
    parallel: none
    published:
      ours:
        - PDB-M is a sister paper's list, and not this paper's 7,243 complexes, and our decoy dimers are not predicted ones.
        - The ESM checkpoint, the layers' sizes and all training settings are our own.
  esm_model: ${by_scale:null,null,facebook/esm2_t33_650M_UR50D}  # embeds each chain; null takes its residues' shares
  residue_path: null  # a table with a vector for each residue, to average in their place
  width: ${by_scale:8,64,64}  # hidden units of the networks
  lr: ${by_scale:1.0e-3,1.0e-3,3.0e-4}  # the learning rate
  adversarial_weight: 1.0  # lambda; 0 trains no discriminator
  reward_scale: 0.1  # what rewards are multiplied by
  discriminator_steps: 2  # in a round
  ppo:
    epochs: 4  # in a round
    clip: 0.2  # how far the ratio of new to old probabilities may move from 1
    trace: 0.95  # GAE's lambda
  entropy_weight: 0.1  # of the bonus for the policy's entropy; with much less, it settles on wrong trees
  max_gradient_norm: 0.5  # gradients are clipped to this

trainer:
  max_steps: ${by_scale:4,400,5000}
  val_check_interval: ${by_scale:2,100,250}
