"""Zip: instances from class names alone. CLIP's clusters outline objects, its clue names them, and SAM refines."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.zip.clustering import k_means
from paperrun.methods.zip.fragments import Fragments, fragments_of, instances_of

__getattr__ = imported_on_use(
    Scenes="methods.zip.data",
    SegmentEverything="methods.zip.baselines",
    SelfTraining="methods.zip.self_training",
    Zip="methods.zip.module",
)
__all__ = ["Fragments", "Scenes", "SegmentEverything", "SelfTraining", "Zip", "fragments_of", "instances_of", "k_means"]
