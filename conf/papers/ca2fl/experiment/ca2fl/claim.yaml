# @package _global_
# CA2FL against FedBuff, FedAsync and FedAvg, with an MLP on a sample of CIFAR-10 at 8 x 8 pixels (about 10 minutes of one core).
# Each method's two rates are the best of a grid on validation, at seeds 100 and 101; docs/methods/ca2fl.md has the grids.
# There, every method reached the target accuracy within about 100 rounds. The target of scale=paper is a guess.
# The quantised caches take CA2FL's. scale=paper has the paper's recipe on all of CIFAR-10, and every arm
# searches the paper's grid of both rates on validation. FedAsync's mixing share stands for its server rate.
study:
  seeds: ${by_scale:10,20,3}
  overrides:
    - data=cifar10
    - data.split.seed=${seed}
    - data.size=${by_scale:8,8,'null'}
    - data.limit.train=${by_scale:9000,9000,'null'}
    - data.limit.val=${by_scale:1000,1000,'null'}
    - data.limit.test=${by_scale:2000,2000,'null'}
    - method.local.momentum=${by_scale:0,0,0.9}
    - method.local.weight_decay=${by_scale:0,0,1e-4}
    - method.last_rounds=${by_scale:2,20,5}
    - method.target_accuracy=${by_scale:0.01,0.35,0.5}
    - trainer.max_steps=${by_scale:4,200,500}
  arms:
    ca2fl:
      <<: &searched
        grid: ${by_scale:[],[],{method.lr:[0.001,0.01,0.1,1.0],method.server_lr:[0.1,1.0,2.0]}}
        chosen_by: val/accuracy
      overrides: [method.lr=0.1, method.server_lr=0.5]
    bits_8: {<<: *searched, overrides: [method=ca2fl, method.cache_bits=8, method.lr=0.1, method.server_lr=0.5]}
    bits_4: {<<: *searched, overrides: [method=ca2fl, method.cache_bits=4, method.lr=0.1, method.server_lr=0.5]}
    fedbuff: {<<: *searched, overrides: [method.lr=0.3, method.server_lr=0.5]}
    fedasync:
      <<: *searched
      grid: ${by_scale:[],[],{method.lr:[0.001,0.01,0.1,1.0],method.mixing:[0.1,0.6,1.0]}}
      overrides: [method.lr=0.3, method.mixing=0.1]
    fedavg: {<<: *searched, overrides: [method.lr=0.3]}
  statements:
    - {text: CA2FL is more accurate than FedBuff and FedAsync., metric: test/accuracy, arm: ca2fl, against: [fedbuff, fedasync], above: 0, unit: seeds}
    - {text: Its accuracy fluctuates less than FedBuff's., metric: test/accuracy_std, arm: ca2fl, against: fedbuff, below: 0, unit: seeds}
    - {text: It reaches the target accuracy in less virtual time than FedBuff and FedAsync., metric: val/time_to_target, arm: ca2fl, against: [fedbuff, fedasync], compare: ratio, below: 1, unit: seeds}
    - {text: It reaches it sooner than FedAvg., metric: val/time_to_target, arm: ca2fl, against: fedavg, compare: ratio, below: 1, unit: seeds}
    - {text: "After as many client updates, it is more accurate than FedAvg.", ours: true, metric: test/accuracy, arm: ca2fl, against: fedavg, above: 0, unit: seeds}
    - {text: It leads FedBuff and FedAsync in the last round alone., ours: true, metric: test/last_accuracy, arm: ca2fl, against: [fedbuff, fedasync], above: 0, unit: seeds}
    - {text: "With a 4-bit cache, it is still more accurate than FedBuff and FedAsync.", ours: true, metric: test/accuracy, arm: bits_4, against: [fedbuff, fedasync], above: 0, unit: seeds}
