defaults:
  - _native_complexes
  - _self_

name: generated_complexes
_target_: paperrun.methods.gapn.data.GeneratedComplexes
about:
  summary: Chains of four types that bind by a rule; the test complexes are larger (synthetic).
complexes:
  train: ${by_scale:6,300,3000}  # how many are generated for training
  val: ${by_scale:2,30,100}  # how many are generated for validation
  test: ${by_scale:3,50,200}  # how many are generated for the test
train_chains: [3, 6]
test_chains: ${by_scale:[7,8],[8,14],[11,30]}  # the fewest and the most chains of a test complex
