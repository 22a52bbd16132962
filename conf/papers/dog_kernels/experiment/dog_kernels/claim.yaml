# @package _global_
# The share of held-out MCUNet kernels, 5 x 5 and 7 x 7, that lie near the learned curve (about 4 minutes of one core).
# For the first statement, add data=convnext, as scale=paper does. Nothing is tuned.
study:
  seeds: [0, 1, 2]
  overrides: ["data=${by_scale:mcunet,mcunet,convnext}"]
  arms:
    dog_kernels: {}
  statements:
    - {text: Over 90% of ConvNeXt's kernels are clustered., metric: test/clustered, arm: dog_kernels, above: 0.9, unit: items, requires: {data.name: convnext}}
    - {text: At least 55% of held-out kernels are clustered., metric: test/clustered, arm: dog_kernels, above: 0.55, unit: items}
    - {text: "With their cells shuffled, at most 10% are.", metric: test/shuffled, arm: dog_kernels, below: 0.1, unit: items}
    - {text: That is also so for a curve fitted to shuffled kernels., metric: test/shuffled_refitted, arm: dog_kernels, below: 0.1, unit: items}
    - {text: At most 1% of noise kernels are., metric: test/noise, arm: dog_kernels, below: 0.01, unit: items}
    - {text: The curve covers more than ten k-means centres do., metric: test/clustered, against_metric: test/kmeans, arm: dog_kernels, above: 0, unit: items}
