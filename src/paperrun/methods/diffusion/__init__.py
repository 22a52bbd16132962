"""Towards Non-Asymptotic Convergence for Diffusion-Based Generative Models (Li, Wei, Chen and Chi, 2024).

Points are (N, d) and float64: in float32, 1 - beta rounds to 1 in the first steps.
"""

from paperrun.common.exports import imported_on_use
from paperrun.methods.diffusion.mixture import Mixture
from paperrun.methods.diffusion.samplers import SAMPLERS, sample
from paperrun.methods.diffusion.schedule import Level, schedule
from paperrun.methods.diffusion.scores import Perturbed, Score
from paperrun.methods.diffusion.total_variation import path_bound, total_variation

__getattr__ = imported_on_use(
    ExactSampling="methods.diffusion.module",
    FeatureTable="data.examples.table",
    ImageFolder="data.images.sets",
    LearnedSampling="methods.diffusion.training",
    RandomMixture="methods.diffusion.data",
    StatedMixture="methods.diffusion.data",
)
__all__ = [
    "SAMPLERS",
    "ExactSampling",
    "FeatureTable",
    "ImageFolder",
    "LearnedSampling",
    "Level",
    "Mixture",
    "Perturbed",
    "RandomMixture",
    "Score",
    "StatedMixture",
    "path_bound",
    "sample",
    "schedule",
    "total_variation",
]
