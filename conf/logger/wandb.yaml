# Weights & Biases; offline unless you are logged in.
name: wandb
project: null  # null takes W&B's own setting, or else paperrun
entity: null
group: null  # null groups the jobs of a sweep
tags: []
offline: false
_roles_: {project: [address], entity: [address]}
