"""EMO: Earth Mover Distance Optimization for Auto-Regressive Language Modeling (Ren, Wu and Zhu, 2024)."""

from paperrun.common.exports import imported_on_use
from paperrun.parts.language.token_losses.cost import TokenCost
from paperrun.parts.language.token_losses.loss import emo_loss, fused_loss, logit_loss
from paperrun.parts.language.token_losses.objectives import EMO, MLE, MixCE, TaiLr

__getattr__ = imported_on_use(
    InstructionData="data.text.instructions",
    LabelledTextData="data.text.labelled",
    LanguageModelTuning="methods.emo.module",
    OracleData="methods.emo.oracle_data",
    PydocData="data.text.pydoc",
    TextData="data.text.corpus",
)
__all__ = [
    "EMO",
    "MLE",
    "InstructionData",
    "LabelledTextData",
    "LanguageModelTuning",
    "MixCE",
    "OracleData",
    "PydocData",
    "TaiLr",
    "TextData",
    "TokenCost",
    "emo_loss",
    "fused_loss",
    "logit_loss",
]
