"""Weakly-supervised Audio Separation via Bi-modal Semantic Similarity (Mahmud et al., 2024)."""

from paperrun.methods.bimodal_sep.losses import contrastive_loss, weighted_l1
from paperrun.methods.bimodal_sep.spectra import Stft
from paperrun.methods.bimodal_sep.unet import ConditionalUNet, Text

__all__ = ["ConditionalUNet", "Stft", "Text", "contrastive_loss", "weighted_l1"]
