_target_: paperrun.methods.dia.data.Simulation
kind: instruments
num_workers: 0
eval_limit: null  # trials
batches: ${by_scale:3,5,5}  # the first is uniform, and the others share the remaining samples
