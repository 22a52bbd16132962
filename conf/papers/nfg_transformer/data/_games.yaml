kind: games
batch_size: ${by_scale:4,32,32}  # items in a training step, over all processes
num_workers: 0  # processes that load batches; 0 loads them in the run's own
eval_limit: null  # at most this many items of each evaluation set, evenly spaced; null takes all
eval_payoffs: ${by_scale:64,16384,131072}  # in an evaluation batch, unless one game has more
seed: 0  # of the games and hidden cells of validation and test
val_games: ${by_scale:8,256,1024}  # sampled for validation
latent: ${by_scale:1,1,4}  # Z, of DISC games
observed: 0.5  # the share of a table's pairs that payoff prediction sees; null draws it for each game
