# @package _global_
defaults:
  - _assembly
  - _self_

method:
  name: mcts
  about:
    summary: Tree search on clashes and contacts, after MoLPC.
    baseline_of: gapn
    published:
      ours:
        - PDB-M is a sister paper's list, and not this paper's 7,243 complexes, and our decoy dimers are not predicted ones.
        - This search only approximates the paper's MoLPC baseline, and its budget is our own.
  rule: mcts  # how the next chain is chosen: greedy, largest, oracle, random or mcts
  iterations: ${by_scale:20,1000,10000}  # of tree search for one complex, at most
