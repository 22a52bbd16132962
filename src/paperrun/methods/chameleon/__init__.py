"""Chameleon: label-only membership inference with adaptive poisoning. See docs/methods/chameleon.md."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.chameleon.attack import membership_scores, next_counts, poison_rows
from paperrun.methods.chameleon.baselines import lira_scores
from paperrun.methods.chameleon.boundary import label_only_distance, white_box_distance
from paperrun.methods.chameleon.neighbourhood import logit_scale, neighbours
from paperrun.methods.chameleon.roc import Roc

__getattr__ = imported_on_use(
    Digits="data.images.sets",
    FeatureTable="data.examples.table",
    ImageFolder="data.images.sets",
    MembershipAudit="methods.chameleon.module",
)
__all__ = [
    "Digits",
    "FeatureTable",
    "ImageFolder",
    "MembershipAudit",
    "Roc",
    "label_only_distance",
    "lira_scores",
    "logit_scale",
    "membership_scores",
    "neighbours",
    "next_counts",
    "poison_rows",
    "white_box_distance",
]
