defaults:
  - _angles
  - _self_

name: circle_rotations
_target_: paperrun.methods.lcot.synthetic.SyntheticAngles
about:
  summary: Rotated bumps, and interpolants between them (synthetic).
family: rotations  # what is generated: bumps, classes or rotations
per_class: 20  # distributions in each class
seed: 0  # of the generated data
