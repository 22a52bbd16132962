"""What a job is expected to cost. It crosses process boundaries."""

from dataclasses import dataclass, field


@dataclass
class Estimate:
    steps: int = 0
    # Of all the steps with their validations and checkpoints, and of everything else.
    training_seconds: float = 0.0
    other_seconds: float = 0.0
    # What finding this out took, so that its caller can tell the time to start a process.
    measured_seconds: float = 0.0
    # In bytes.
    memory: int = 0
    gpu_memory: int = 0
    disk: int = 0
    # Sentences on what it leaves out.
    caveats: list[str] = field(default_factory=list)

    def seconds(self, steps_done: int = 0) -> float:
        return self.other_seconds + self.training_seconds * (1 - steps_done / (self.steps or 1))
