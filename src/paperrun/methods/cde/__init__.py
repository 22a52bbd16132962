"""Learning from Sparse Offline Datasets via Conservative Density Estimation (Cen et al., 2024).

States are (B, d), and actions (B, k) in [-1, 1].
"""

from paperrun.methods.cde.networks import Policy, load_policy
from paperrun.methods.cde.objective import Learner, Settings, unseen_actions
from paperrun.methods.cde.transitions import Stream, Transitions

__all__ = ["Learner", "Policy", "Settings", "Stream", "Transitions", "load_policy", "unseen_actions"]
