# @package _global_
# EMO's three weightings, its adaptive cost, and a cost that ignores the embeddings.
study:
  seeds: [0, 1, 2]
  overrides: [method=emo, data=wikitext, trainer.validate_first=false]
  arms:
    balanced: {}
    capped: {overrides: [method.weighting=capped]}
    emo_weighted: {overrides: [method.weighting=emo_weighted]}
    adaptive_cost: {overrides: [method.cost=adaptive]}
    identity_cost: {overrides: [method.cost=identity]}
  statements:
    - {text: The embeddings' geometry raises MAUVE over an identity cost., metric: test/mauve, arm: balanced, against: identity_cost, above: 0, unit: seeds}
