defaults:
  - _angles
  - _self_

name: circle_rotations
_target_: paperrun.methods.lcot.synthetic.SyntheticAngles
about:
  summary: Rotated bumps, and interpolants between them (synthetic).
family: rotations
per_class: 20
seed: 0
