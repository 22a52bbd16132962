# Weights & Biases; offline unless you are logged in.
name: wandb
project: null  # null takes W&B's own setting, or else paperrun
entity: null  # the user or team; null takes W&B's own setting
group: null  # null groups the jobs of a sweep
tags: []  # for W&B alone, besides the run's own tags
offline: false  # true logs offline even if you are logged in
log_model: false  # true uploads the export, or else best.ckpt, as a model artifact
_roles_: {project: [address], entity: [address]}
