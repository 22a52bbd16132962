"""What the text datamodules share: where rows come from, and prompts to continue."""

from collections.abc import Callable, Iterable

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage
from paperrun.data.sourcing.sources import Source
from paperrun.data.splitting.holdout import Holdout
from paperrun.data.splitting.splits import SplitOptions
from paperrun.data.tables import ReadOptions
from paperrun.data.text.record_files import Layout, Loaded, load_items, load_named, load_own, load_typed
from paperrun.data.text.records import Records
from paperrun.data.text.tokens import Tokenization
from paperrun.options import Count, Natural, checked


class RecordData(DataModule):
    """A named set has a `source`; the user's own data has a `path`. In `predict`, `path` holds the items, or
    `prompt` is the only one.

    Training and scoring batches hold `input_ids` and unshifted `labels`, both (batch, length), padded on the
    right. The method calls `tokenize` once, before it asks for any.
    """

    records: Records
    tokenization: Tokenization

    @checked
    def __init__(
        self,
        *,
        batch_size: Count,
        eval_limit: Count | None,
        num_workers: Natural,
        block_size: Count,
        eval_batch_size: Count,
        prompt_batch_size: Count,
        scored_blocks: Count | None,
        path: str | None,
        read: ReadOptions,
        split: SplitOptions,
        source: Source | None = None,
        val_path: str | None = None,
        test_path: str | None = None,
        synthetic: bool = False,
        prompt: str | None = None,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        if block_size < 2:
            raise InputError("data.block_size must be at least 2: one token to read and one to predict.")
        self.block_size = block_size
        self.eval_batch_size = eval_batch_size
        self.prompt_batch_size = prompt_batch_size
        self.scored_limit = min(filter(None, (scored_blocks, eval_limit)), default=None)
        self.path = path
        self.paths = {"train": path, "val": val_path, "test": test_path}
        self.source = source
        self.read = read
        self.split = split
        self.is_synthetic = synthetic
        self.prompt = prompt

    @property
    def names_own_files(self) -> bool:
        return bool(self.path) or self.prompt is not None

    def layout(self) -> Layout:
        raise NotImplementedError

    def item_layout(self) -> Layout:
        """The layout of a file given to `stage=predict`."""
        raise NotImplementedError

    def load_splits(self, holdout: Holdout) -> Loaded:
        if self.source is not None:
            return load_named(self.source, self.paths["train"], self.layout(), self.read, self.split, holdout)
        if not self.paths["train"]:
            raise InputError("data.path needs a value: a file, a glob or a folder.")
        return load_own(self.paths, self.layout(), self.read, self.split, holdout)

    def load(self, stage: Stage) -> None:
        super().load(stage)
        if self.prompt is not None and stage != "predict":
            raise InputError("data.prompt is something to answer. Add stage=predict.")
        if self.prompt is not None:
            loaded = load_typed(self.prompt, self.item_layout())
        elif self.has_only_items:
            loaded = load_items(str(self.path), self.item_layout(), self.read)
            if not loaded.records.sizes["test"]:
                raise InputError(f"{loaded.source} has no text to predict on.")
        else:
            loaded = self.holdout_rules.or_all_test(stage, lambda: self.load_splits(self.holdout_rules))
        self.records = loaded.records
        sizes = self.recorded_sizes(self.records.sizes)
        is_synthetic = self.is_synthetic and not self.has_only_items
        self.facts = DataFacts(loaded.source, self.records.fingerprint, sizes, is_synthetic, loaded.subset)

    @property
    def is_all_test(self) -> bool:
        """So it is for items to predict, and for a new file on which stored weights are tested."""
        return not self.records.sizes["train"]

    def tokenize(self, tokenization: Tokenization) -> None:
        if self.block_size > tokenization.context:
            raise InputError(f"data.block_size={self.block_size} exceeds the model's {tokenization.context} positions.")
        self.tokenization = tokenization

    def scored_items(self, split: str) -> dict[str, ItemSet]:
        """The split's tokens, for perplexity."""
        raise NotImplementedError

    def task_items(self) -> dict[str, ItemSet]:
        """The test split's prompts or examples."""
        raise NotImplementedError

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        if evaluation == "val":
            return self.scored_items("val")
        return (self.scored_items("test") if evaluation == "test" else {}) | self.task_items()

    def streamed_items(self, items: Callable[[], Iterable[dict[str, str]]], batch_size: int) -> ItemSet:
        """Goes through `items` twice, and keeps only those that the evaluation limit lets through."""
        kept: dict[int, dict[str, str]] = {}

        def fetch(indices: list[int]) -> Batch:
            return {name: [kept[index][name] for index in indices] for name in kept[indices[0]]}

        chosen = ItemSet(sum(1 for _ in items()), batch_size, fetch, self.item_limit)
        wanted = {index for number in range(chosen.num_batches) for index in chosen.indices(number)}
        kept.update((index, item) for index, item in enumerate(items()) if index in wanted)
        return chosen
