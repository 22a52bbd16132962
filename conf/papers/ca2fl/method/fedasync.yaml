# @package _global_
defaults:
  - _federated
  - _self_

method:
  name: fedasync
  rule: fedasync  # how the server takes updates in: ca2fl, fedbuff, fedasync or fedavg
  about:
    summary: Asynchronous federated learning that mixes in each client's model as it arrives.
    baseline_of: ca2fl
  refill: arrival  # dispatch a client after each arrival, or after each step as many as have arrived
  mixing: 0.6  # the share of an arriving model
  staleness_exponent: 0.0  # that share is multiplied by (1 + staleness)^-exponent; 0.5 is usual
  local:
    proximal: 0.005
