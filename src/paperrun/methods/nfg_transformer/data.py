"""Games to train on and to evaluate: sampled afresh, or read from files."""

import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import value_digest
from paperrun.common.seeding import generator
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage, tensor_digest
from paperrun.data.sourcing.sources import Source
from paperrun.data.splitting.holdout import LEFT_OUT, TEST, Keys, Splits
from paperrun.data.splitting.splits import SPLITS, UNASSIGNED, SplitOptions, assign_splits, shuffle_keys
from paperrun.data.splitting.stated import kept_as_stated, splits_of_names
from paperrun.data.tables import ReadOptions
from paperrun.methods.nfg_transformer.files import read_games
from paperrun.methods.nfg_transformer.game import MOST_PLAYERS, Game, Games, game_key, padded
from paperrun.methods.nfg_transformer.samplers import disc_games, invariant_games, observed_pairs
from paperrun.methods.nfg_transformer.win_rates import Values, as_win_rates
from paperrun.options import Count, Natural, Options, Share, checked

_SAMPLES_WRITTEN = 20


class SampledGames(DataModule):
    """Kind `games`. A training batch has `groups`, a `Games` for each number of players; an evaluation batch has
    `games` and their numbers in `game`. The method calls `prepare` before it takes any."""

    @checked
    def __init__(
        self,
        *,
        sampler: Literal["invariant", "disc", "auto"],
        shape: Annotated[list[Count], Field(min_length=2, max_length=MOST_PLAYERS)],
        latent: Count,
        observed: Share | None,
        val_games: Count,
        test_games: Count = 1,
        eval_payoffs: Count,
        seed: Natural,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.sampler = sampler
        self.shape = tuple(shape)
        self.latent = latent
        self.observed = observed
        self.seed = seed
        self.val_games = val_games
        self.test_games = test_games
        self.eval_payoffs = eval_payoffs
        self.hides_payoffs = False

    def load(self, stage: Stage) -> None:
        super().load(stage)
        # Sampled games are never met again, so a run that trains on them has seen nobody's.
        self.holdout_rules.note_seen(np.empty(0, np.int64))
        source = f"{self.sampler} games of {' x '.join(map(str, self.shape))}"
        fingerprint = value_digest([source, self.latent, self.observed, self.seed])[:16]
        self.facts = DataFacts(source, fingerprint, {"val": self.val_games, "test": self.test_games}, synthetic=True)

    def prepare(self, *, hides_payoffs: bool) -> None:
        self.hides_payoffs = hides_payoffs
        if self.sampler == "auto":
            self.sampler = "disc" if hides_payoffs else "invariant"
        if hides_payoffs and self.sampler == "invariant":
            raise InputError("Random payoffs cannot be predicted from each other. Use data=disc_games, or your table.")
        if self.sampler == "disc" and self.shape != self.shape[:1] * 2:
            raise InputError(f"DISC games are square, and data.shape is {list(self.shape)}.")

    def _payoffs(self, count: int, draws: torch.Generator) -> Tensor:
        if self.sampler == "disc":
            return disc_games(count, self.shape[0], self.latent, draws)
        return invariant_games(count, self.shape, draws)

    def train_size(self) -> int:
        """There is no end to them, so an epoch is a step."""
        return self.batch_size

    def train_batch(self, step: int, part: int, num_parts: int) -> Batch:
        """Every process draws the whole batch, which is cheap, so that the games do not depend on their number."""
        draws = generator(self.plan.seed, "games", step)
        payoffs = self._payoffs(self.batch_size, draws)
        observed = known = torch.ones_like(payoffs[:, 0], dtype=torch.bool)
        if self.hides_payoffs:
            observed = observed_pairs(self.batch_size, self.shape[0], self.observed, draws)
        return {"groups": [Games._make(whole.chunk(num_parts)[part] for whole in (payoffs, known, observed))]}

    def game(self, evaluation: Evaluation, number: int) -> Game:
        payoffs = self._payoffs(1, generator(self.seed, "game", evaluation, number))[0]
        return Game.numbered(f"synthetic {number + 1}", payoffs.double(), is_table=self.sampler == "disc")

    def is_written(self, number: int) -> bool:
        """Whether the outputs of the game are kept, besides its scores."""
        return number < _SAMPLES_WRITTEN

    def _shown(self, game: Game, *key: int | str) -> Tensor:
        return observed_pairs(1, game.shape[0], self.observed, generator(self.seed, "shown", *key))[0]

    def _hides(self, evaluation: Evaluation) -> bool:
        return self.hides_payoffs

    def batch(self, evaluation: Evaluation, numbers: Sequence[int]) -> Games:
        games = [self.game(evaluation, number) for number in numbers]
        if not self._hides(evaluation):
            return padded(games)
        return padded(games, [self._shown(game, evaluation, n) for game, n in zip(games, numbers, strict=True)])

    def _item_set(self, evaluation: Evaluation, numbers: Sequence[int], shape: Sequence[int]) -> ItemSet:
        def fetch(positions: list[int]) -> Batch:
            chosen = [numbers[position] for position in positions]
            return {"games": self.batch(evaluation, chosen), "game": chosen}

        batch_size = max(1, self.eval_payoffs // (len(shape) * math.prod(shape)))
        return ItemSet(len(numbers), batch_size, fetch, None if evaluation == "predict" else self.eval_limit)

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        count = self.val_games if evaluation == "val" else self.test_games
        return {"games": self._item_set(evaluation, range(count), self.shape)}


class Split(Options):
    val: Share
    test: Share


class GameFiles(SampledGames):
    """With `train_on=samples`, training and validation are those of `SampledGames` and every game read is tested."""

    @checked
    def __init__(
        self,
        *,
        path: str | None,
        read: ReadOptions,
        stacked: bool | None,
        values: Values,
        train_on: Literal["samples", "files"],
        split: Split,
        source: Source | None = None,
        agent_column: str | None = None,
        opponent_column: str | None = None,
        value_column: str | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if path is None and source is None:
            raise InputError("data.path needs a value. Add data.path=...")
        self.path = path
        self.source = source
        self.read = read
        self.stacked = stacked
        self.columns = (agent_column or "agent", opponent_column or "opponent", value_column or "value")
        self.values = values
        self.train_on = train_on
        self.split = split

    def load(self, stage: Stage) -> None:
        super().load(stage)
        where = str(self.path)
        paths = [Path(str(self.path))]
        if self.source is not None:
            located = self.source.locate(Path(self.path) if self.path else None)
            where = str(located.folder)
            paths = [files[0] for files in located.files.values()]
        self.games = [game for path in paths for game in read_games(path, self.read, self.stacked, self.columns)]
        self.splits = {"predict": list(range(len(self.games)))} if stage == "predict" else self._split()
        if "train" in self.splits:
            self.shape = self.games[self.splits["train"][0]].shape
        elif stage == "fit":
            where += ", with any training on synthetic games"
        content = [tensor_digest(game.payoffs for game in self.games), [game.actions for game in self.games]]
        sizes = {split: len(numbers) for split, numbers in self.splits.items()}
        if stage != "predict" and self.splits != self._plain_split():
            content.append(value_digest(self.splits))
        self.facts = DataFacts(where, value_digest(content)[:16], sizes)

    def _plain_split(self) -> dict[str, list[int]]:
        """That of games without copies or stated splits. It follows from the options, so no fingerprint has it."""
        if self.train_on == "samples":
            return {"test": list(range(len(self.games)))}
        order = self._order()
        val, test = (max(1, round(share * len(order))) for share in (self.split.val, self.split.test))
        return {"train": order[val + test :], "val": order[:val], "test": sorted(order[val : val + test])}

    def _order(self) -> list[int]:
        return torch.randperm(len(self.games), generator=generator(self.seed, "split")).tolist()

    def _split(self) -> dict[str, list[int]]:
        count = len(self.games)
        plain = self._plain_split()
        if self.train_on == "samples" and not self.holdout_rules.seen_before:
            return plain
        content = np.array([game_key(game) for game in self.games])
        if self.train_on == "samples":
            splits = kept_as_stated(self.holdout_rules, np.full(count, TEST, np.int8), content)
            return {"test": np.flatnonzero(splits != LEFT_OUT).tolist()}

        given = np.full(count, UNASSIGNED, np.int8)
        if self.source is None:
            given = splits_of_names([game.name for game in self.games], self.holdout_rules)
        # Evenly spread keys, of which the largest are held out.
        keys = np.empty(count, np.int64)
        keys[[number for name in SPLITS for number in plain[name]]] = np.sort(shuffle_keys(map(str, range(count)), 0))

        def cut(keys: Keys) -> Splits:
            if not plain["train"]:
                raise InputError(
                    f"{count} games leave none to train on. Use data.train_on=samples, or lower data.split."
                )
            return assign_splits(given, keys, SplitOptions.model_construct(**self.split.model_dump()), "games")

        if self.source is None:
            splits = self.holdout_rules.split(given, keys, content, cut)
        else:
            splits = kept_as_stated(self.holdout_rules, cut(keys), content)
        order = np.array(self._order())
        members = {name: order[splits[order] == at].tolist() for at, name in enumerate(SPLITS) if at in splits}
        return members | {"test": sorted(members["test"])}

    def prepare(self, *, hides_payoffs: bool) -> None:
        if hides_payoffs:
            self.games = [as_win_rates(game, self.values) for game in self.games]
        elif partial_games := [game.name for game in self.games if game.payoffs.isnan().any()]:
            raise InputError(
                f"{partial_games[0]} has missing payoffs, so its equilibria are not defined. "
                "A model with method.task=payoff can complete a table."
            )
        super().prepare(hides_payoffs=hides_payoffs)

    def _players(self, number: int) -> int:
        return len(self.games[number].players)

    def _by_players(self, numbers: Sequence[int]) -> dict[int, list[int]]:
        return {count: list(group) for count, group in groupby(sorted(numbers, key=self._players), self._players)}

    def train_size(self) -> int:
        return len(self.splits["train"]) if "train" in self.splits else super().train_size()

    def train_batch(self, step: int, part: int, num_parts: int) -> Batch:
        if "train" not in self.splits:
            return super().train_batch(step, part, num_parts)
        chosen = [self.splits["train"][index] for index in self.train_indices(step).chunk(num_parts)[part].tolist()]
        groups = []
        for numbers in self._by_players(chosen).values():
            shown = [self._shown_in_training(step, number) for number in numbers] if self.hides_payoffs else None
            groups.append(padded([self.games[number] for number in numbers], shown))
        return {"groups": groups}

    def _shown_in_training(self, step: int, number: int) -> Tensor:
        return self._shown(self.games[number], "train", self.plan.seed, step, number)

    def game(self, evaluation: Evaluation, number: int) -> Game:
        return self.games[number] if evaluation in self.splits else super().game(evaluation, number)

    def is_written(self, number: int) -> bool:
        return True

    def _hides(self, evaluation: Evaluation) -> bool:
        return self.hides_payoffs and evaluation != "predict"

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        if evaluation not in self.splits:
            return super().item_sets(evaluation)
        sets = {}
        for count, numbers in self._by_players(self.splits[evaluation]).items():
            largest = [max(sizes) for sizes in zip(*(self.games[n].shape for n in numbers), strict=True)]
            sets[f"{count} players"] = self._item_set(evaluation, numbers, largest)
        return sets
