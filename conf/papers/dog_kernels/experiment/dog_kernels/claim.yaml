# @package _global_
# The share of ConvNeXt-tiny's held-out kernels that lie near the learned curve (about an hour of one core).
# Each seed holds out other kernels, and the weights are chosen on validation. Nothing is tuned.
study:
  seeds: 5
  overrides: [scale=paper, method=dog_kernels, data=convnext, "data.seed=${seed}"]
  arms:
    convnext_tiny:
      overrides: ["trainer.max_steps=${by_scale:4,10000,10000}", "trainer.val_check_interval=${by_scale:2,250,250}",
                  "data.models=[timm/convnext_tiny.fb_in1k]"]
  statements:
    - {text: Over 90% of ConvNeXt's kernels are clustered., metric: test/clustered, arm: convnext_tiny, above: 0.9, unit: seeds}
    - {text: "More are clustered than with their cells shuffled, even by a curve fitted to those.", ours: true,
       metric: test/clustered, against_metric: test/shuffled_refitted, arm: convnext_tiny, above: 0, unit: seeds}
    - {text: The curve covers more than ten k-means centres do., ours: true,
       metric: test/clustered, against_metric: test/kmeans, arm: convnext_tiny, above: 0, unit: seeds}
    - {text: It covers more than the templates alone do., ours: true,
       metric: test/clustered, against_metric: test/templates_alone, arm: convnext_tiny, above: 0, unit: seeds}
