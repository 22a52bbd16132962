"""What DIA and its baselines share: the estimator, and all that follows once the policies are chosen."""

from collections.abc import Sequence
from typing import Any, Literal

from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, Evaluation
from paperrun.methods.dia.advice import Advice
from paperrun.methods.dia.data import InstrumentData, Simulation
from paperrun.methods.dia.estimators import Estimator, TargetKind
from paperrun.methods.dia.files import RowsFile
from paperrun.methods.dia.least_squares import TwoStageLeastSquares
from paperrun.methods.dia.policies import Policy, PolicyFamily
from paperrun.methods.dia.rows import Collected
from paperrun.methods.dia.trials import Trials
from paperrun.methods.dia.two_stage import LinearTwoStage, NetworkTwoStage
from paperrun.options import Count, Options, Positive, checked
from paperrun.runner.base import Items, Method, Outputs, Scores


class NetworkOptions(Options):
    hidden: Count
    steps: Count
    warm_steps: Count
    damping: Positive


class Design(Method):
    """A test step plays some simulated trials out under the chosen policies, or analyses a file's rows."""

    @checked
    def __init__(
        self,
        *,
        estimator: Literal["2sls", "linear", "network"],
        target: TargetKind,
        ridge: Positive,
        network: NetworkOptions,
        compare_uniform: bool,
    ) -> None:
        super().__init__()
        self.estimator_name = estimator
        self.target = target
        self.ridge = ridge
        self.network = network
        self.compare_uniform = compare_uniform

    def policies(self, trials: Sequence[int]) -> list[Policy]:
        """One for each round."""
        raise NotImplementedError

    def conditional_policy(self) -> tuple[PolicyFamily, Tensor] | None:
        """The first trial's last policy, if it depends on the covariates."""
        return None

    def redesign(self, collected: Collected) -> Policy | None:
        """What the same procedure would choose from other rows, or None if no rows went into the choice."""
        return None

    def _estimator(self, data: InstrumentData) -> Estimator:
        shape: dict[str, Any] = {"levels": data.levels, "covariates": data.covariates, "ridge": self.ridge}
        if self.estimator_name == "2sls":
            return TwoStageLeastSquares(**shape)
        if not data.is_binary:
            raise InputError(
                f"method.estimator={self.estimator_name} needs a treatment of 0 and 1, or yes and no. "
                "Use method.estimator=2sls, or name the value that counts as treated with data.treated=VALUE."
            )
        if self.estimator_name == "linear":
            return LinearTwoStage(**shape)
        return NetworkTwoStage(**shape, **self.network.model_dump(), seed=self.seed)

    def build(self, data: Simulation | RowsFile) -> None:
        self.data = data
        self.estimator = self._estimator(data)
        self.analysis = (
            Trials(data, self.estimator, self.target, self.compare_uniform)
            if isinstance(data, Simulation)
            else Advice(data, self.estimator, self.target, self.conditional_policy, self.redesign, self.seed)
        )

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        return self.analysis.run(batch["index"], self.policies(batch["index"]), self.device)

    predict_step = test_step

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        return self.analysis.score(items["trials"])

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        self.analysis.write(items["trials"], outputs)
