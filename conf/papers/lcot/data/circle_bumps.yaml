defaults:
  - _angles
  - _self_

name: circle_bumps
_target_: paperrun.methods.lcot.synthetic.SyntheticAngles
about:
  summary: Jittered densities with one, two and three bumps (synthetic).
family: bumps  # what is generated: bumps, classes or rotations
per_class: 25  # distributions in each class
seed: 0  # of the generated data
