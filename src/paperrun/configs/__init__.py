"""The config files, read without Hydra: what is on offer, and the defaults that constructors take from them."""
