# @package _global_
defaults:
  - _federated
  - _self_

method:
  name: fedavg
  rule: fedavg
  about:
    summary: Synchronous federated averaging, in which each round waits for its slowest client.
    baseline_of: ca2fl
  server_lr: 1.0
  weighting: uniform  # or size, by the clients' numbers of rows
