"""NfgTransformer: Equivariant Representation Learning for Normal-form Games (Liu et al., 2024).

Payoffs are (B, N, T_1, ..., T_N) for N players, and a mask is (B, T_1, ..., T_N), true where a joint action counts.
"""

from paperrun.common.exports import imported_on_use
from paperrun.methods.nfg_transformer.games import max_deviation_gain, normalised, profile_from, regrets
from paperrun.methods.nfg_transformer.network import Encoder, NfgTransformer
from paperrun.methods.nfg_transformer.samplers import disc_games, invariant_games

__getattr__ = imported_on_use(
    Constant="methods.nfg_transformer.module",
    Elo="methods.nfg_transformer.module",
    GameFiles="methods.nfg_transformer.data",
    Mlp="methods.nfg_transformer.module",
    SampledGames="methods.nfg_transformer.data",
    Transformer="methods.nfg_transformer.module",
)
__all__ = [
    "Constant",
    "Elo",
    "Encoder",
    "GameFiles",
    "Mlp",
    "NfgTransformer",
    "SampledGames",
    "Transformer",
    "disc_games",
    "invariant_games",
    "max_deviation_gain",
    "normalised",
    "profile_from",
    "regrets",
]
