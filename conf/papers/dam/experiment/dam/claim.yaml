# @package _global_
# One small DAM for six data sets, against baselines trained for each set and horizon (about 2 hours of one core).
# Every method has the best of three learning rates on validation, from a pilot at seed 100. The baselines have one for each set.
# The best of ten checks can be a step at which DLinear has not converged, so DAM must also beat a DLinear that keeps its last weights.
# The seeds of a DAM with a tenth of the steps varied by 0.011 on ETTh1, so five can show a gap of 0.02.
# scale=paper trains DAM on the paper's mixture, less ETTh2 and ETTm2, which are one transformer. Our four sets are then zero-shot.
study:
  seeds: 5
  overrides: ["data.val_limit=${by_scale:5,1024,8192}"]
  arms:
    dam:
      overrides: >-
        ${by_scale:['data=series_mix'],
        ['data=series_mix','data.eval_limit=1024','trainer.max_steps=20000','trainer.val_check_interval=2000'],
        ['data=ltsf_mix','~data.sets.etth2','~data.sets.ettm2']}
    dam_etth1: {starts_from: dam, overrides: [stage=test, method.tune=true, data=etth1, &two "data.horizons=[96,336]"]}
    dlinear_etth1:
      overrides:
        - method=dlinear
        - data=etth1
        - *two
        - &steps trainer.max_steps=${by_scale:4,3000,'null'}
        - &checks trainer.val_check_interval=${by_scale:2,300,'null'}
        - &epochs trainer.max_epochs=${by_scale:'null','null',100}
        - method.lr=5e-3
    dlinear_last_etth1: {overrides: [method=dlinear, data=etth1, *two, *steps, *epochs, monitor=null, method.lr=1e-3]}
    patchtst_etth1: {overrides: [method=patchtst, data=etth1, *two, *steps, *checks, *epochs, method.lr=3e-4]}
    dam_exchange: {starts_from: dam, overrides: [stage=test, method.tune=true, data=exchange, *two]}
    dlinear_exchange: {overrides: [method=dlinear, data=exchange, *two, *steps, *checks, *epochs, method.lr=1e-3]}
    dlinear_last_exchange: {overrides: [method=dlinear, data=exchange, *two, *steps, *epochs, monitor=null, method.lr=5e-3]}
    patchtst_exchange: {overrides: [method=patchtst, data=exchange, *two, *steps, *checks, *epochs, method.lr=3e-4]}
    dam_cluster: {starts_from: dam, overrides: [stage=test, method.tune=true, data=cluster_cpu, *two]}
    dlinear_cluster: {overrides: [method=dlinear, data=cluster_cpu, *two, *steps, *checks, *epochs, method.lr=1e-3]}
    dlinear_last_cluster: {overrides: [method=dlinear, data=cluster_cpu, *two, *steps, *epochs, monitor=null, method.lr=1e-3]}
    dam_office: {starts_from: dam, overrides: [stage=test, method.tune=true, data=office_temperature, *two]}
    dlinear_office: {overrides: [method=dlinear, data=office_temperature, *two, *steps, *checks, *epochs, method.lr=1e-3]}
    dlinear_last_office: {overrides: [method=dlinear, data=office_temperature, *two, *steps, *epochs, monitor=null, method.lr=1e-3]}
    dam_beijing: {starts_from: dam, overrides: [stage=test, method.tune=true, data=beijing_pm25, *two]}
    dlinear_beijing: {overrides: [method=dlinear, data=beijing_pm25, *two, *steps, *checks, *epochs, method.lr=1e-3]}
    dlinear_last_beijing: {overrides: [method=dlinear, data=beijing_pm25, *two, *steps, *epochs, monitor=null, method.lr=1e-3]}
    dam_melbourne: {starts_from: dam, overrides: [stage=test, method.tune=true, data=melbourne_temperature, *two]}
    dlinear_melbourne: {overrides: [method=dlinear, data=melbourne_temperature, *two, *steps, *checks, *epochs, method.lr=2e-4]}
    dlinear_last_melbourne: {overrides: [method=dlinear, data=melbourne_temperature, *two, *steps, *epochs, monitor=null, method.lr=2e-4]}
    dam_etth2: {starts_from: dam, overrides: &etth2 [stage=test, data=etth2, *two]}
    dlinear_etth2: {starts_from: dlinear_etth1, overrides: *etth2}
    dlinear_last_etth2: {starts_from: dlinear_last_etth1, overrides: *etth2}
    patchtst_etth2: {starts_from: patchtst_etth1, overrides: *etth2}
    dam_illness: {starts_from: dam, overrides: [stage=test, data=illness]}
    seasonal_naive_illness: {deterministic: true, overrides: [method=seasonal_naive, data=illness]}
  statements:
    - {text: "On ETTh1, one DAM for all sets and horizons has a lower MSE than a DLinear and a PatchTST for each.",
       metric: test/tuned_mse, arm: dam_etth1, against: [dlinear_etth1, dlinear_last_etth1, patchtst_etth1], against_metric: test/mse, below: 0, unit: seeds}
    - {text: So it has on the exchange rates.,
       metric: test/tuned_mse, arm: dam_exchange, against: [dlinear_exchange, dlinear_last_exchange, patchtst_exchange], against_metric: test/mse, below: 0, unit: seeds}
    - {text: "Zero-shot on ETTh2, it beats the DLinear and the PatchTST of ETTh1.",
       metric: test/mse, arm: dam_etth2, against: [dlinear_etth2, dlinear_last_etth2, patchtst_etth2], below: 0, unit: seeds}
    - {text: It beats DLinear on the cluster's load., ours: true,
       metric: test/tuned_mse, arm: dam_cluster, against: [dlinear_cluster, dlinear_last_cluster], against_metric: test/mse, below: 0, unit: seeds}
    - {text: It beats DLinear on the office's temperature., ours: true,
       metric: test/tuned_mse, arm: dam_office, against: [dlinear_office, dlinear_last_office], against_metric: test/mse, below: 0, unit: seeds}
    - {text: It beats DLinear on Beijing's air and weather., ours: true,
       metric: test/tuned_mse, arm: dam_beijing, against: [dlinear_beijing, dlinear_last_beijing], against_metric: test/mse, below: 0, unit: seeds}
    - {text: It beats DLinear on Melbourne's temperature., ours: true,
       metric: test/tuned_mse, arm: dam_melbourne, against: [dlinear_melbourne, dlinear_last_melbourne], against_metric: test/mse, below: 0, unit: seeds}
    - {text: "Zero-shot on the weekly illness counts, it beats seasonal naive.", ours: true,
       metric: test/mse, arm: dam_illness, against: seasonal_naive_illness, below: 0, unit: seeds}
