"""Reads this process's place among those that torchrun or SLURM started, and what SLURM means to do with it."""

import os
import re
import subprocess
from dataclasses import dataclass
from typing import Literal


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


def fate_of_this_job() -> Literal["requeued", "preempted", "other"]:
    """Why SLURM sent SIGTERM. It is the same signal for a preemption as for `scancel`, which must end the job."""
    env = os.environ
    if "SLURM_JOB_ID" not in env:
        return "other"
    # One task of an array has the array's own number, which would list them all.
    is_in_array = "SLURM_ARRAY_TASK_ID" in env
    job = f"{env['SLURM_ARRAY_JOB_ID']}_{env['SLURM_ARRAY_TASK_ID']}" if is_in_array else env["SLURM_JOB_ID"]
    try:
        said = subprocess.run(["scontrol", "show", "job", job], capture_output=True, text=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return "other"
    facts = dict(re.findall(r"\b(Restarts|PreemptTime)=(\S+)", said))
    if int(facts.get("Restarts", 0)) > int(env.get("SLURM_RESTART_COUNT", 0)):
        return "requeued"
    return "other" if facts.get("PreemptTime", "None") == "None" else "preempted"
