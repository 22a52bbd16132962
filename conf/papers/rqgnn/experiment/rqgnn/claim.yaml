# @package _global_
# RQGNN against GCN, GIN and ChebyNet, with and without its loss, on a sample of MCF-7 (about 10 minutes).
# Each arm's learning rate is the best of 1e-3, 5e-3 and 2e-2 by val/macro_f1, then val/auc, at seed 100.
# scale=paper takes the whole screen, and the paper's rate.
study:
  seeds: [0, 1, 2, 3, 4]
  overrides:
    - data=mcf7
    - data.anomaly.count=${by_scale:400,400,'null'}
    - data.anomaly.normal_count=${by_scale:1959,1959,'null'}
  arms:
    rqgnn: {overrides: ["method.lr=${by_scale:1e-3,1e-3,5e-3}"]}
    gcn: {}
    gin: {overrides: ["method.lr=${by_scale:1e-3,1e-3,5e-3}"]}
    chebynet: {}
    gcn_plain: {overrides: [method=gcn, method.loss=plain, "method.lr=${by_scale:2e-2,2e-2,5e-3}"]}
    gin_plain: {overrides: [method=gin, method.loss=plain]}
    chebynet_plain: {overrides: [method=chebynet, method.loss=plain, "method.lr=${by_scale:2e-2,2e-2,5e-3}"]}
  statements:
    - {text: RQGNN has a higher macro-F1 than every baseline with the same loss., metric: test/macro_f1, arm: rqgnn, against: [gcn, gin, chebynet], above: 0, unit: seeds}
    - {text: It also has a higher AUC than each of them., metric: test/auc, arm: rqgnn, against: [gcn, gin, chebynet], above: 0, unit: seeds}
    - {text: Its macro-F1 is more than 0.08 above that of a GCN with plain cross-entropy., metric: test/macro_f1, arm: rqgnn, against: gcn_plain, above: 0.08, unit: seeds}
    - {text: Its AUC is above 0.68., metric: test/auc, arm: rqgnn, above: 0.68, unit: seeds}
    - {text: The balanced loss alone raises the GCN's macro-F1., metric: test/macro_f1, arm: gcn, against: gcn_plain, above: 0, unit: seeds}
