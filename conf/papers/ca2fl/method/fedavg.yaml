# @package _global_
defaults:
  - _federated
  - _self_

method:
  name: fedavg
  rule: fedavg  # how the server takes updates in: ca2fl, fedbuff, fedasync or fedavg
  about:
    summary: Synchronous federated averaging, in which each round waits for its slowest client.
    baseline_of: ca2fl
  server_lr: 1.0  # what the server multiplies the clients' mean update by
  weighting: uniform  # or size, by the clients' numbers of rows
