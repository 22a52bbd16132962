# @package _global_
defaults:
  - _federated
  - _self_

method:
  name: ca2fl
  rule: ca2fl  # how the server takes updates in: ca2fl, fedbuff, fedasync or fedavg
  about:
    summary: Asynchronous federated learning that corrects each buffer with every client's latest update.
  refill: arrival  # dispatch a client after each arrival, or after each step as many as have arrived
  server_lr: 1.0  # what the server multiplies the clients' mean update by
  cache_bits: null  # 8 or 4 quantises the cache (MF-CA2FL)
  cache_on_cpu: false  # true keeps it out of GPU memory
