"""Zip: instances from class names alone. CLIP's clusters outline objects, its clue names them, and SAM refines."""

from paperrun.methods.zip.clustering import k_means
from paperrun.methods.zip.fragments import Fragments, fragments_of, instances_of

__all__ = ["Fragments", "fragments_of", "instances_of", "k_means"]
