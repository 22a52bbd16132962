# @package _global_
# One DAM trained on six data sets, then used on held-out ones: zero-shot, with tuned sampling, and fine-tuned.
study:
  seeds: [0, 1, 2]
  arms:
    dam: {overrides: [data=series_mix]}
    etth2_zero_shot: {starts_from: dam, overrides: [data=etth2, stage=test, method.tune=true]}
    etth2_fine_tuned:
      starts_from: dam
      overrides: [data=etth2, "trainer.max_steps=${by_scale:2,200,2000}", "trainer.val_check_interval=${by_scale:2,50,200}", "method.lr=${by_scale:1e-3,1e-3,1e-4}"]
    etth2_naive: {overrides: [method=seasonal_naive, data=etth2]}
    illness_zero_shot: {starts_from: dam, overrides: [data=illness, stage=test, method.tune=true]}
    illness_fine_tuned:
      starts_from: dam
      overrides: [data=illness, "trainer.max_steps=${by_scale:2,200,2000}", "trainer.val_check_interval=${by_scale:2,50,200}", "method.lr=${by_scale:1e-3,1e-3,1e-4}"]
    illness_naive: {overrides: [method=seasonal_naive, data=illness]}
    taxi_zero_shot: {starts_from: dam, overrides: [data=taxi, stage=test, method.tune=true]}
    taxi_fine_tuned:
      starts_from: dam
      overrides: [data=taxi, "trainer.max_steps=${by_scale:2,200,2000}", "trainer.val_check_interval=${by_scale:2,50,200}", "method.lr=${by_scale:1e-3,1e-3,1e-4}"]
    taxi_naive: {overrides: [method=seasonal_naive, data=taxi]}
    travel_time_zero_shot: {starts_from: dam, overrides: [data=travel_time, stage=test, method.tune=true]}
    travel_time_fine_tuned:
      starts_from: dam
      overrides: [data=travel_time, "trainer.max_steps=${by_scale:2,200,2000}", "trainer.val_check_interval=${by_scale:2,50,200}", "method.lr=${by_scale:1e-3,1e-3,1e-4}"]
    travel_time_naive: {overrides: [method=seasonal_naive, data=travel_time]}
    road_occupancy_zero_shot: {starts_from: dam, overrides: [data=road_occupancy, stage=test, method.tune=true]}
    road_occupancy_fine_tuned:
      starts_from: dam
      overrides: [data=road_occupancy, "trainer.max_steps=${by_scale:2,200,2000}", "trainer.val_check_interval=${by_scale:2,50,200}", "method.lr=${by_scale:1e-3,1e-3,1e-4}"]
    road_occupancy_naive: {overrides: [method=seasonal_naive, data=road_occupancy]}
  statements:
    - {text: "Zero-shot on etth2, DAM beats seasonal naive.", metric: test/mse, arm: etth2_zero_shot, against: etth2_naive, below: 0, unit: seeds}
    - {text: "Zero-shot on illness, DAM beats seasonal naive.", metric: test/mse, arm: illness_zero_shot, against: illness_naive, below: 0, unit: seeds}
    - {text: "Zero-shot on taxi, DAM beats seasonal naive.", metric: test/mse, arm: taxi_zero_shot, against: taxi_naive, below: 0, unit: seeds}
    - {text: "Zero-shot on travel_time, DAM beats seasonal naive.", metric: test/mse, arm: travel_time_zero_shot, against: travel_time_naive, below: 0, unit: seeds}
    - {text: "Zero-shot on road_occupancy, DAM beats seasonal naive.", metric: test/mse, arm: road_occupancy_zero_shot, against: road_occupancy_naive, below: 0, unit: seeds}
