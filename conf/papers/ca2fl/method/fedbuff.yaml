# @package _global_
defaults:
  - _federated
  - _self_

method:
  name: fedbuff
  rule: fedbuff  # how the server takes updates in: ca2fl, fedbuff, fedasync or fedavg
  about:
    summary: Asynchronous federated learning that steps by the mean of a buffer of updates.
    baseline_of: ca2fl
  refill: arrival  # dispatch a client after each arrival, or after each step as many as have arrived
  server_lr: 1.0  # what the server multiplies the clients' mean update by
  staleness_exponent: 0.0  # updates count (1 + staleness)^-exponent; 0.5 is usual
