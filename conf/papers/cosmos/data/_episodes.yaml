kind: episodes
size: ${by_scale:30,40,224}  # the side of a frame
objects: 3  # on each board
candidates: ${by_scale:60,500,500}  # transitions that are scored; Eq.MRR ranks each among them all
plans: ${by_scale:2,20,500}  # episodes that are planned
batch_size: ${by_scale:4,32,64}  # items in a training step, over all processes
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
num_workers: 0  # processes that load batches; 0 loads them in the run's own
