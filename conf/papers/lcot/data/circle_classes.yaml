defaults:
  - _angles
  - _self_

name: circle_classes
_target_: paperrun.methods.lcot.synthetic.SyntheticAngles
about:
  summary: Six classes of sampled angles (synthetic).
family: classes
per_class: 40
seed: 0
