defaults:
  - _angles
  - _self_

name: circle_bumps
_target_: paperrun.methods.lcot.synthetic.SyntheticAngles
about:
  summary: Jittered densities with one, two and three bumps (synthetic).
family: bumps
per_class: 25
seed: 0
