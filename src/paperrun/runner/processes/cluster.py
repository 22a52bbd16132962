"""Reads this process's place among those that torchrun or SLURM started."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class LaunchedRanks:
    rank: int
    size: int
    local_rank: int
    local_size: int

    def environment(self) -> dict[str, str]:
        """torchrun's variables, which torch.distributed and Lightning both read."""
        return {
            "RANK": str(self.rank),
            "WORLD_SIZE": str(self.size),
            "LOCAL_RANK": str(self.local_rank),
            "LOCAL_WORLD_SIZE": str(self.local_size),
            "GROUP_RANK": str(self.rank // self.local_size),
        }


def launched_ranks() -> LaunchedRanks | None:
    """None if nobody started other ranks beside this process."""
    env = os.environ
    if "RANK" in env and "WORLD_SIZE" in env:
        numbers = env["RANK"], env["WORLD_SIZE"], env.get("LOCAL_RANK", 0), env.get("LOCAL_WORLD_SIZE", 1)
        return LaunchedRanks(*map(int, numbers))
    # A batch script or an interactive shell has the allocation's task count, yet is a single process.
    is_script = "SLURM_STEP_ID" not in env and "SLURM_TASK_PID" in env
    is_shell = env.get("SLURM_JOB_NAME") in ("bash", "interactive")
    tasks = int(env.get("SLURM_STEP_NUM_TASKS", env.get("SLURM_NTASKS", 1)))
    if "SLURM_PROCID" in env and tasks > 1 and not (is_script or is_shell):
        nodes = int(env.get("SLURM_STEP_NUM_NODES", env.get("SLURM_NNODES", 1)))
        return LaunchedRanks(int(env["SLURM_PROCID"]), tasks, int(env.get("SLURM_LOCALID", 0)), tasks // nodes)
    return None
