kind: games
batch_size: ${by_scale:4,32,32}
num_workers: 0
eval_limit: null
eval_payoffs: ${by_scale:64,16384,131072}  # in an evaluation batch, unless one game has more
seed: 0  # of the games and hidden cells of validation and test
val_games: ${by_scale:8,256,1024}
latent: ${by_scale:1,1,4}  # Z, of DISC games
observed: 0.5  # the share of a table's pairs that payoff prediction sees; null draws it for each game
