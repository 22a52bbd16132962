"""A second device, "sim", in host memory. Its values come from the CPU's kernels, and its rules are CUDA's.

Importing this registers the device for good, through private parts of the pinned torch. So only `make test-device`
does, in a process of its own. It cannot show several devices, memory, speed, or the limits of cuDNN's kernels.
"""

from tests.device.simulated import autocast, gaps, kernels
from tests.device.simulated.backend import SIM
from tests.device.simulated.rules import LEDGER

kernels.register()
autocast.register()
gaps.fill()

__all__ = ["LEDGER", "SIM"]
