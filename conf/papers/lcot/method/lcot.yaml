# @package _global_
defaults:
  - _circular
  - _self_

method:
  name: lcot
  about:
    summary: Fast optimal transport between distributions of angles, directions or times of day.
  distance: wrapped  # wrapped (LCOT), cot, chord, cut, flat or histogram
  exact: false  # integrate exactly instead of on the grid
  grid: ${by_scale:64,1024,1000}  # points of the embedding
  reference: uniform  # uniform, barycenter, or the name of a group
  clusters: null  # for k-means; null takes the number of labels, or 4
  interpolate: null  # [group, group] to draw; null takes the first and one well apart from it
  smoothing: 50  # von Mises concentration, for figures only
  _roles_: {reference: [name], interpolate: [names]}
