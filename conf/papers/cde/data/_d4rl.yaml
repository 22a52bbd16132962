defaults:
  - _transitions
  - _self_

_target_: paperrun.methods.cde.data.D4rl
about:
  credit: D4RL, by Fu, Kumar, Nachum, Tucker and Levine (2020), CC BY 4.0.
  extras: {rl: gymnasium_robotics}
layout: null  # the maze: umaze, medium or large
env: null  # the Gymnasium id of the environment that returns are measured in
