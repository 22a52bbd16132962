# @package _global_
# With 10 instruments, DIA has a lower error than uniform sampling in the paper's three domains (about 5 minutes of one core).
# Nothing is tuned. Each seed draws other trials, the same for every arm: 500 in all on iv, 100 and 15 on the others.
# Seeds 0 to 4 were the pilot that set these numbers.
study:
  seeds: [5, 6, 7, 8, 9]
  overrides: [data.instruments=10]
  arms:
    dia: {overrides: [data=iv]}
    dia_uniform: {overrides: [data=iv]}
    dia_oracle: {overrides: [data=iv]}
    conditional:
      overrides: [method=dia, data=conditional_iv, "data.trials=${by_scale:2,20,100}", method.compare_uniform=false]
    conditional_uniform:
      overrides: [method=dia_uniform, data=conditional_iv, "data.trials=${by_scale:2,20,100}"]
    tripadvisor:
      overrides: [method=dia, data=tripadvisor, "data.trials=${by_scale:2,3,100}", method.compare_uniform=false]
    tripadvisor_uniform:
      overrides: [method=dia_uniform, data=tripadvisor, "data.trials=${by_scale:2,3,100}"]
    tripadvisor_oracle:
      overrides: [method=dia_oracle, data=tripadvisor, "data.trials=${by_scale:2,3,100}"]
  headline: DIA's MSE is below uniform sampling's in all three domains.
  statements:
    - {text: "On the IV domain, DIA's MSE is below uniform sampling's.", metric: test/mse, arm: dia, against: dia_uniform, compare: ratio, below: 1, unit: seeds}
    - {text: So it is on conditional IV., metric: test/mse, arm: conditional, against: conditional_uniform, compare: ratio, below: 1, unit: seeds}
    - {text: So it is on TripAdvisor., metric: test/mse, arm: tripadvisor, against: tripadvisor_uniform, compare: ratio, below: 1, unit: seeds}
    - {text: "On the IV domain, its allocation has a lower asymptotic variance than uniform sampling.", ours: true, metric: test/variance_ratio, arm: dia, below: 1, unit: seeds}
    - {text: Its MSE there is still above the optimal allocation's., ours: true, metric: test/mse, arm: dia, against: dia_oracle, compare: ratio, above: 1, unit: seeds}
    - {text: "On conditional IV its log MSE, which rare large errors sway less, is below uniform sampling's.", ours: true, metric: test/log10_mse, arm: conditional, against: conditional_uniform, below: 0, unit: seeds}
    - {text: "On TripAdvisor, the authors' hand-set allocation has a lower MSE than uniform sampling.", ours: true, metric: test/mse, arm: tripadvisor_oracle, against: tripadvisor_uniform, compare: ratio, below: 1, unit: seeds}
