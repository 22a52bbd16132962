"""Weakly-supervised Audio Separation via Bi-modal Semantic Similarity (Mahmud et al., 2024)."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.bimodal_sep.losses import contrastive_loss, weighted_l1
from paperrun.methods.bimodal_sep.spectra import Stft
from paperrun.methods.bimodal_sep.unet import ConditionalUNet, Text

__getattr__ = imported_on_use(
    Sounds="methods.bimodal_sep.data",
    TextSeparation="methods.bimodal_sep.module",
    Yardstick="methods.bimodal_sep.evaluation",
)
__all__ = [
    "ConditionalUNet",
    "Sounds",
    "Stft",
    "Text",
    "TextSeparation",
    "Yardstick",
    "contrastive_loss",
    "weighted_l1",
]
