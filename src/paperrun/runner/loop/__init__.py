"""The work of one job: fit, evaluate, and the checkpoints between."""
