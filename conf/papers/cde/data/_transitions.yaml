defaults:
  - _files
  - _self_

kind: transitions
domain: other  # maze, mujoco, adroit_expert or adroit_human choose the paper's settings for the method
batch_size: ${by_scale:16,256,512}  # items in a training step, over all processes
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
share: 1.0  # keep whole episodes up to this share of the rows,
max_rows: null  # and up to this many
subset_seed: 0  # of the episodes that share and max_rows keep
sparse:  # a reward of 1 once the episode's return is above a value, or a quantile of the data's returns
  above: null  # the return above which an episode is rewarded
  quantile: null  # that return, as a quantile of the data's returns
val_episodes: ${by_scale:2,20,20}  # played in each validation
test_episodes: ${by_scale:4,50,100}  # played in the test
episode_steps: null  # null takes the environment's limit
action_range: null  # [low,high], where no simulator gives it; null is [-1,1]
