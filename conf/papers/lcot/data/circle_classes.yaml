defaults:
  - _angles
  - _self_

name: circle_classes
_target_: paperrun.methods.lcot.synthetic.SyntheticAngles
about:
  summary: Six classes of sampled angles (synthetic).
family: classes  # what is generated: bumps, classes or rotations
per_class: 40  # distributions in each class
seed: 0  # of the generated data
