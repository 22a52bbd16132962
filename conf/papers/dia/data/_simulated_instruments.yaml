_target_: paperrun.methods.dia.data.Simulation
kind: instruments
num_workers: 0  # processes that load batches; 0 loads them in the run's own
eval_limit: null  # at most this many trials are evaluated
batches: ${by_scale:3,5,5}  # the first is uniform, and the others share the remaining samples
