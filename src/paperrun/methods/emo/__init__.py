"""EMO: Earth Mover Distance Optimization for Auto-Regressive Language Modeling (Ren, Wu and Zhu, 2024)."""

from paperrun.parts.language.token_losses.cost import TokenCost
from paperrun.parts.language.token_losses.loss import emo_loss, fused_loss, logit_loss
from paperrun.parts.language.token_losses.objectives import EMO, MLE, MixCE, TaiLr

__all__ = ["EMO", "MLE", "MixCE", "TaiLr", "TokenCost", "emo_loss", "fused_loss", "logit_loss"]
