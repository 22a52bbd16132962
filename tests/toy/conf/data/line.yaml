_target_: tests.toy.method.Line
name: line
kind: points
about: {summary: Points on a plane.}
batch_size: 4
eval_limit: null
num_workers: 0
noise: 0.05
path: null
seed: null
