"""Federated training of a classifier. A training step is the arrival of `buffer` client updates."""

import logging
import statistics
from collections import deque
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.data.base import Batch, Evaluation
from paperrun.data.examples import ExampleData
from paperrun.data.tables import ReadOptions
from paperrun.data.text.labelled import LabelledTextData
from paperrun.methods.ca2fl import delays
from paperrun.methods.ca2fl.baselines import FedAsyncServer, FedAvgServer, FedBuffServer
from paperrun.methods.ca2fl.cache import Bits
from paperrun.methods.ca2fl.clients import Clients, LocalOptions, load_vector
from paperrun.methods.ca2fl.history import History
from paperrun.methods.ca2fl.outputs import write_history, write_predictions
from paperrun.methods.ca2fl.partition import PartitionOptions, partition
from paperrun.methods.ca2fl.schedule import Duration, Job, Schedule
from paperrun.methods.ca2fl.scoring import last_rounds_scores
from paperrun.methods.ca2fl.server import CalibratedServer, Server
from paperrun.methods.ca2fl.simulation import Simulation, Trained
from paperrun.methods.ca2fl.tasks import ExampleTask, Task
from paperrun.options import Count, NonNegative, Positive, Share, checked, require_extra
from paperrun.parts.language.lora import LoraOptions
from paperrun.parts.vision.classifiers import NetworkOptions
from paperrun.runner.base import Exports, Items, Method, Outputs, Scores, Trivial

log = logging.getLogger(__name__)


class FederatedLearning(Method):
    """Between steps, `network` holds the global model. Every process keeps the whole server and the same
    schedule, and the jobs of a step are shared out among them."""

    needs_weights_for = ("predict",)

    @checked
    def __init__(
        self,
        *,
        rule: Literal["ca2fl", "fedbuff", "fedasync", "fedavg"],
        model: str,
        network: NetworkOptions,
        lora: LoraOptions,
        lr: Positive,
        local: LocalOptions,
        partition: PartitionOptions,
        delay: delays.DelayOptions,
        concurrency: Count,
        buffer: Count,
        last_rounds: Count,
        target_accuracy: Share | None,
        # Each rule's config offers only those of the rest that apply to it.
        refill: Literal["arrival", "step"] = "arrival",
        server_lr: Positive = 1.0,
        cache_bits: Bits | None = None,
        cache_on_cpu: bool = False,
        staleness_exponent: NonNegative = 0.0,
        mixing: Annotated[Positive, Field(le=1)] = 0.6,
        weighting: Literal["uniform", "size"] = "uniform",
    ) -> None:
        super().__init__()
        if refill == "step" and buffer > concurrency:
            raise InputError(
                f"With method.refill=step, {concurrency} clients can never fill a buffer of {buffer}. "
                "Lower method.buffer, or raise method.concurrency."
            )
        self.automatic_optimization = False
        self.rule = rule
        self.model_name = model
        self.network_options = network
        self.lora = lora
        self.lr = lr
        self.local = local
        self.partition = partition
        self.delay = delay
        self.concurrency = concurrency
        self.buffer = buffer
        self.refill = refill
        self.server_lr = server_lr
        self.cache_bits = cache_bits
        self.cache_on_cpu = cache_on_cpu
        self.staleness_exponent = staleness_exponent
        self.mixing = mixing
        self.weighting = weighting
        self.target_accuracy = target_accuracy
        self.history = History()
        # The global models after the last steps, each as its weights followed by its statistics.
        self.recent: deque[Tensor] = deque(maxlen=last_rounds)

    def build(self, data: ExampleData | LabelledTextData) -> None:
        self.data = data
        self.task = self._task(data)
        if data.stage == "fit":
            self._enrol_clients()
        self.network = self.task.make_network() if self.task.classes else nn.Module()

    def _task(self, data: ExampleData | LabelledTextData) -> Task:
        if isinstance(data, ExampleData):
            return ExampleTask(data, self.model_name, self.network_options)
        if self.lora.rank:
            require_extra("lora", "peft", "method.lora.rank")
        # Imported here, as transformers takes seconds that a run on images would not get back.
        from paperrun.methods.ca2fl.text import TextTask

        return TextTask(data, self.model_name, self.lora)

    def _enrol_clients(self) -> None:
        self.shards = partition(self.task.training_labels(), self.task.owners(), self.partition, self.seed)
        self.concurrency = min(self.concurrency, len(self.shards))
        if self.refill == "step" and self.buffer > self.concurrency:
            raise InputError(
                f"Only {len(self.shards)} clients have data, and with method.refill=step they can never fill "
                f"a buffer of {self.buffer}. Lower method.buffer."
            )
        self.duration = self._delays()

    def _delays(self) -> Duration:
        if not self.delay.trace_path:
            steps = [self.local.num_steps(len(shard), self.data.batch_size) for shard in self.shards.values()]
            return delays.modelled_delays(self.delay.kind, steps, self.seed)
        read = ReadOptions(encoding=self.data.read.encoding, decimal=self.data.read.decimal)
        trace = delays.read_trace(self.delay.trace_path, self.shards, read)
        # Paths are no part of a run's identity, so the trace is known by its content, as the data is.
        self.data.facts.fingerprint = value_digest([self.data.facts.fingerprint, trace])[:16]
        return delays.replayed_delays([trace[name] for name in self.shards])

    def pretrained_keys(self) -> set[str]:
        return {name for name, weight in self.named_parameters(remove_duplicate=False) if not weight.requires_grad}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(self.task.fitted_state(), history=vars(self.history), recent=list(self.recent))

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if "recent" not in checkpoint:
            raise InputError(f"The run in from_run is not a federated one, so method={self.rule} cannot take it up.")
        if self.task.restore_fitted(checkpoint):
            self.network = self.task.make_network().to(self.dtype)
        self.history = History(**checkpoint["history"])
        self.recent = deque(checkpoint["recent"], self.recent.maxlen)

    def resume_state(self) -> dict[str, Any]:
        return self.simulation.state_dict()

    def load_resume_state(self, state: dict[str, Any]) -> None:
        self.simulation.load_state_dict(state)

    def configure_optimizers(self) -> None:
        """Each job makes its own."""

    def on_fit_start(self) -> None:
        if self.trainer.precision == "16-mixed":
            raise InputError(
                "Clients do not scale their losses, which 16-mixed needs. Use trainer.precision=bf16-mixed."
            )
        shards = list(self.shards.values())
        self.clients = Clients(
            self.network, shards, self._fetch, self.local, lr=self.lr, batch_size=self.data.batch_size, seed=self.seed
        )
        server = self._server(self.clients.weights.clone(), self.clients.statistics.clone())
        schedule = Schedule(
            len(shards), self.concurrency, self.duration, refill_every=self._refill_every(), seed=self.seed
        )
        self.simulation = Simulation(schedule, server, self.clients.train, self._spread)
        if self.step == 0:
            # Also after `from_run`, which lends its weights and not its past.
            self.history = History.of(self.shards, self.task.training_labels(), len(self.task.classes))
            self.history.cache_bytes = server.cache_bytes
            self.recent.clear()
        sizes = [len(shard) for shard in shards]
        log.info(
            "%d clients have data, %d to %d rows each and %d in all; %d train at once, on %d weights",
            *(len(sizes), min(sizes), max(sizes), sum(sizes), self.concurrency, len(server.weights)),
        )

    def _refill_every(self) -> int:
        """The number of arrivals after which idle clients are dispatched."""
        if self.rule == "fedavg":
            return self.concurrency
        return self.buffer if self.refill == "step" else 1

    def _server(self, weights: Tensor, statistics: Tensor) -> Server:
        exponent = self.staleness_exponent
        if self.rule == "fedasync":
            return FedAsyncServer(weights, statistics=statistics, mixing=self.mixing, staleness_exponent=exponent)
        shared: dict[str, Any] = {"statistics": statistics, "lr": self.server_lr}
        if self.rule == "fedavg":
            return FedAvgServer(weights, buffer=self.concurrency, by_size=self.weighting == "size", **shared)
        if self.rule == "fedbuff":
            return FedBuffServer(weights, buffer=self.buffer, staleness_exponent=exponent, **shared)
        return CalibratedServer(
            weights,
            num_clients=len(self.shards),
            buffer=self.buffer,
            bits=self.cache_bits,
            sizes=self.clients.sizes,
            cache_device=torch.device("cpu") if self.cache_on_cpu else None,
            seed=self.seed,
            **shared,
        )

    def _fetch(self, rows: Tensor) -> tuple[Any, Any]:
        return self.task.inputs_and_labels(self.task.training_batch(rows), self.clients.weights)

    def _spread(self, work: Callable[[Job], Trained], jobs: Sequence[Job]) -> list[Trained]:
        if self.ranks.size == 1:
            return list(map(work, jobs))

        def on_cpu(job: Job) -> Trained:
            # A pickled GPU tensor would be unpacked onto the sender's GPU.
            return Trained._make(part.cpu() if isinstance(part, Tensor) else part for part in work(job))

        # Dealt from the longest down, so that the processes get similar loads.
        longest_first = sorted(jobs, key=lambda job: -len(self.clients.shards[job.client]))
        results = dict(zip(longest_first, self.ranks.map(on_cpu, longest_first), strict=True))
        return [results[job] for job in jobs]

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        """The schedule decides whose rows are read, so `batch` is not used."""
        server = self.simulation.server
        version = server.version
        arrivals = self.simulation.advance(self.buffer)
        self.history.add(arrivals)
        self.clients.load(server.weights, server.statistics)
        if server.version > version:
            self.recent.append(torch.cat([server.weights, server.statistics]).cpu())
        return {
            "loss": torch.tensor(statistics.fmean(arrival.loss for arrival in arrivals), device="cpu"),
            "lr": self.lr,
            "grad_norm": statistics.fmean(arrival.grad_norm for arrival in arrivals),
            "staleness": statistics.fmean(arrival.staleness for arrival in arrivals),
            "virtual_time": self.history.clock,
        }

    def _classified(self, batch: Batch, models: Sequence[Tensor]) -> dict[str, Any]:
        """`predicted` is (rows, models), or (rows, 1) from the network as it stands if there are none."""
        inputs, labels = self.task.inputs_and_labels(batch, next(self.network.parameters()))
        logits = []
        for model in models:
            load_vector(self.network, model)
            logits.append(self.network(inputs))
        probability, predicted = torch.stack(logits or [self.network(inputs)], 1).float().softmax(2).max(2)
        columns = {"predicted": predicted, "probability": probability[:, -1]}
        return columns | ({} if labels is None else {"label": labels})

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self._classified(batch, [])

    def test_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self._classified(batch, self.recent) | {"item": self.task.item_names(batch)}

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return self._classified(batch, []) | {"item": self.task.item_names(batch)}

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scores = last_rounds_scores(items["examples"]["predicted"], items["examples"]["label"])
        if evaluation == "test":
            scores.metrics |= self.history.metrics()
            taught = self.task.training_labels() if self.data.train_size() else torch.empty(0)
            scores.trivial = Trivial.majority_accuracy(items["examples"]["label"], taught)
            return scores
        accuracy = scores.metrics["last_accuracy"]
        if self.trainer.state.fn == "fit":
            self.history.add_validation(self.step, accuracy)
        cost = {} if self.target_accuracy is None else self.history.cost_of(self.target_accuracy)
        return Scores({"accuracy": accuracy, "matthews": scores.metrics["matthews"], **cost})

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        write_predictions(items["examples"], self.task.classes, outputs)
        if self.total_steps:
            if self.target_accuracy is not None and not self.history.cost_of(self.target_accuracy):
                log.warning("No validation reached method.target_accuracy=%s.", self.target_accuracy)
            title = self.rule + (f", {self.cache_bits} bits" if self.cache_bits else "")
            write_history(self.history, self.task.classes, title, outputs)

    def exports(self) -> Exports:
        return self.task.exports(self.network)
