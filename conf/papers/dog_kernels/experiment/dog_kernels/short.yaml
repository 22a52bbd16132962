# @package _global_
# A short form of dog_kernels/claim, on MCUNet's kernels with a fifth of the steps (about 4 minutes of one core).
study:
  short_form_of: dog_kernels/claim
  seeds: 3
  overrides: [data=mcunet, "data.seed=${seed}"]
  arms:
    dog_kernels: {}
  statements:
    - {text: "More are clustered than with their cells shuffled, even by a curve fitted to those.", ours: true,
       metric: test/clustered, against_metric: test/shuffled_refitted, arm: dog_kernels, above: 0, unit: seeds}
    - {text: The curve covers more than ten k-means centres do., ours: true,
       metric: test/clustered, against_metric: test/kmeans, arm: dog_kernels, above: 0, unit: seeds}
    - {text: It covers more than the templates alone do., ours: true,
       metric: test/clustered, against_metric: test/templates_alone, arm: dog_kernels, above: 0, unit: seeds}
