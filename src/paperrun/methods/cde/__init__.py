"""Learning from Sparse Offline Datasets via Conservative Density Estimation (Cen et al., 2024).

States are (B, d), and actions (B, k) in [-1, 1].
"""

from paperrun.common.exports import imported_on_use
from paperrun.methods.cde.networks import Policy, load_policy
from paperrun.methods.cde.objective import Learner, Settings, unseen_actions
from paperrun.methods.cde.transitions import Stream, Transitions

__getattr__ = imported_on_use(
    Cde="methods.cde.module",
    Cloning="methods.cde.baselines",
    D4rl="methods.cde.data",
    ExperienceFile="methods.cde.data",
    GeneratedMaze="methods.cde.data",
    Iql="methods.cde.baselines",
    Minari="methods.cde.data",
)
__all__ = [
    "Cde",
    "Cloning",
    "D4rl",
    "ExperienceFile",
    "GeneratedMaze",
    "Iql",
    "Learner",
    "Minari",
    "Policy",
    "Settings",
    "Stream",
    "Transitions",
    "load_policy",
    "unseen_actions",
]
