"""Mixtures made of clips, and recordings to separate."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.common.files import file_digest, value_digest
from paperrun.common.seeding import derive_seed
from paperrun.data.base import Batch, DataFacts, DataModule, Evaluation, ItemSet, Stage
from paperrun.data.sourcing.sources import Source
from paperrun.data.splitting.holdout import TRAIN, Keys, Splits, content_keys
from paperrun.data.splitting.media_keys import media_keys
from paperrun.data.splitting.splits import SPLITS, SplitOptions, shuffle_keys, stratified_splits
from paperrun.data.splitting.stated import kept_as_stated
from paperrun.data.tables import ReadOptions
from paperrun.methods.bimodal_sep import layouts
from paperrun.methods.bimodal_sep.clips import SYNTHETIC, Clip, sound_digest
from paperrun.methods.bimodal_sep.phrases import exactly, prompt
from paperrun.options import Count, Natural, Positive, Share, checked

_SYNTHETIC_CLIPS = 200
_POOLS_OF_MODE = {"weak": ["mixtures"], "supervised": ["singles"], "semi": ["singles", "mixtures"]}


def _sound_keys(clips: Sequence[Clip]) -> Keys:
    return media_keys([clip.file for clip in clips if clip.file], sound_digest)


class Pool:
    """Clips by what they are of, so that those of one example can differ."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self.kinds: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self.kinds[clip.caption].append(clip)
        self.names = list(self.kinds)

    def draw(self, count: int, draws: Any = random) -> list[Clip]:
        return [draws.choice(self.kinds[name]) for name in draws.sample(self.names, count)]

    def draw_other(self, clip: Clip, draws: Any) -> Clip:
        return next(other for other in self.draw(2, draws) if other.caption != clip.caption)


_USERS_LAYOUTS = ("class_folders", "captions")


class Sounds(DataModule):
    """Kind `sounds`. A method says through `prepare` which kinds of batch it wants."""

    @checked
    def __init__(
        self,
        *,
        layout: Literal["synthetic", "class_folders", "esc10", "music", "audiocaps", "captions"],
        path: str | None,
        singles_path: str | None,
        query: str | None,
        rate: Count,
        samples: Count,
        test_samples: Count,
        sources: Count,
        rms: Positive | None,
        val_pairs: Count,
        test_pairs: Count,
        split: SplitOptions,
        read: ReadOptions,
        batch_size: Count,
        eval_batch_size: Count,
        eval_limit: Count | None,
        num_workers: Natural,
        source: Source | None = None,
        path_column: str | None = None,
        caption_column: str | None = None,
        phrases_column: str | None = None,
    ) -> None:
        super().__init__(batch_size=batch_size, eval_limit=eval_limit, num_workers=num_workers)
        if query is not None and not (path and query.strip()):
            raise InputError("data.query says what to take out of the recording in data.path, and needs both.")
        if layout == "synthetic" and path and query is None:
            raise InputError("The synthetic sounds read no data.path. Add data=sound_folder or data=captions_file.")
        self.layout = layout
        self.renamed = {"path": path_column, "caption": caption_column, "phrases": phrases_column}
        self.path = path
        self.singles_path = singles_path
        self.query = query
        self.source = source
        self.rate = rate
        self.samples = samples
        self.test_samples = test_samples
        self.sources = sources
        self.rms = rms
        self.pair_counts = {"val": val_pairs, "test": test_pairs}
        self.split = split
        self.read = read
        self.eval_batch_size = eval_batch_size
        self.pools = dict[str, Pool]()
        # The content keys of the clips and the singles. A named set's clips go by their names.
        self.content = np.empty(0, np.int64)

    def _clips(self) -> layouts.Found:
        if self.layout == "synthetic":
            self.facts = DataFacts("synthesised tones, chirps and noises", "", {}, synthetic=True)
            clips = [layouts.labelled(str(at), None, SYNTHETIC[at % len(SYNTHETIC)]) for at in range(_SYNTHETIC_CLIPS)]
            return clips, []
        located = self.source.locate(Path(self.path) if self.path else None) if self.source else None
        path = located.files["clips"][0] if located else Path(str(self.path))
        self.facts = DataFacts(str(located.folder if located else path), "", {})
        if located and not located.is_download:
            self.facts.subset = "Local copy, not the official release."
        if self.layout == "captions":
            return layouts.captions(path, self.read, self.holdout_rules, self.renamed)
        return getattr(layouts, self.layout)(located.folder if located and path.suffix != ".zip" else path, self.read)

    @property
    def names_own_files(self) -> bool:
        """Without a query, `path` holds labelled clips, in `predict` too."""
        return self.query is not None

    def load(self, stage: Stage) -> None:
        super().load(stage)
        if self.query is not None:
            if stage != "predict":
                raise InputError("A recording has no sources to train or test on. Add from_run=DIR stage=predict.")
            self.recordings = layouts.recordings(Path(str(self.path)), self.read, self.renamed["path"])
            fingerprint = value_digest([file_digest(file.path) for file in self.recordings])[:16]
            self.facts = DataFacts(str(self.path), fingerprint, {"recordings": len(self.recordings)})
            return
        clips, listed = self._clips()
        keys = shuffle_keys((clip.group or clip.name for clip in clips), self.split.seed)
        splits = self.holdout_rules.or_all_test(stage, lambda: self._split(clips, keys))
        self.clips = {
            name: [clips[at] for at in keys.argsort(kind="stable") if splits[at] == number]
            for number, name in enumerate(SPLITS)
        }
        self.singles = self._singles()
        self.pairs = {name: self._pairs(name) for name in self.pair_counts}
        by_name = {clip.name: clip for clip in self.clips["test"]}
        if unknown := {name for pair in listed for name in pair} - by_name.keys():
            raise InputError(f"The test pairs name {unknown.pop()}, which is not a test clip.")
        self.pairs["test"] = [[by_name[name] for name in pair] for pair in listed] or self.pairs["test"]
        if not self.pairs["test"]:
            raise InputError(
                "The test split needs clips of two classes or captions. Add clips, or raise data.split.test."
            )
        # By size and not by content, as a named set of 200,000 files would be read whole before its first run.
        described = [
            (clip.name, clip.caption, clip.phrases, clip.file and clip.file.stored_bytes)
            for clip in clips + self.singles
        ]
        # The user's own clips are known by their sound too, since an edit can leave a file's size as it is.
        sound = (
            [self.content.tolist()]
            if self.layout in _USERS_LAYOUTS and self.holdout_rules.repeats != "unchecked"
            else []
        )
        self.facts.fingerprint = value_digest([described, splits.tolist(), listed, *sound])[:16]
        self.facts.sizes = {name: len(members) for name, members in self.clips.items()}

    def _split(self, clips: list[Clip], keys: Keys) -> Splits:
        given = np.array([clip.split for clip in clips], np.int8)
        classes = np.unique([clip.label or "" for clip in clips], return_inverse=True)[1]

        def cut(keys: Keys) -> Splits:
            return stratified_splits(given, keys, classes, self.split, "clips")

        if self.layout not in _USERS_LAYOUTS:
            self.content = content_keys(f"{self.layout} {clip.name}" for clip in clips)
            return kept_as_stated(self.holdout_rules, cut(keys), self.content)
        self.content = _sound_keys(clips)
        if self.holdout_rules.tests_whole:
            return self.holdout_rules.split(given, keys, self.content, lambda _: np.maximum(given, TRAIN))
        return self.holdout_rules.split(given, keys, self.content, cut)

    def _singles(self) -> list[Clip]:
        """Without those that are held out, in their own folder or in the data."""
        if not self.singles_path:
            return []
        singles = layouts.class_folders(Path(self.singles_path), self.read)[0]
        content = _sound_keys(singles)
        is_kept = np.ones(len(singles), bool)
        if self.holdout_rules.repeats != "unchecked":
            is_kept &= [clip.split <= TRAIN for clip in singles]
        if self.holdout_rules.repeats in (None, "together"):
            is_kept &= ~np.isin(content, _sound_keys(self.clips["val"] + self.clips["test"]))
        if not is_kept.any() and self.stage == "fit":
            raise InputError("Every clip in data.singles_path is held out for validation or test. Give other clips.")
        self.holdout_rules.note_seen(content[is_kept])
        self.content = np.concatenate([self.content, content[is_kept]])
        return [singles[at] for at in np.flatnonzero(is_kept)]

    def _pairs(self, split: str) -> list[list[Clip]]:
        pool = Pool(self.clips[split])
        if len(pool.names) < 2:
            return []
        draws = random.Random(derive_seed(self.split.seed, split))
        # Where new data is tested whole, every clip is in a pair.
        pairs = [[clip, pool.draw_other(clip, draws)] for clip in self.clips[split] if self.holdout_rules.tests_whole]
        return pairs + [pool.draw(2, draws) for _ in range(self.pair_counts[split] - len(pairs))]

    def prepare(self, mode: str, single_share: Share) -> None:
        """A share of each class's clips is heard alone, and never also in the mixtures."""
        train = self.clips["train"]
        is_labelled = self.clips["train"][0].label is not None
        alone = Pool([clip for clip in train if len(clip.phrases) == 1]).kinds.values()
        groups = list(alone) if is_labelled else [[clip for group in alone for clip in group]]
        singles = self.singles or [
            clip for group in groups for clip in group[: max(round(single_share * len(group)), 1)]
        ]
        taken = set(singles if mode == "semi" else ())
        pools = {"singles": Pool(singles), "mixtures": Pool([clip for clip in train if clip not in taken])}
        self.pools = {name: pools[name] for name in _POOLS_OF_MODE[mode]}
        for name, pool in self.pools.items():
            needed = 2 * self.sources if name == "mixtures" and is_labelled else 2
            if len(pool.names) < needed:
                raise InputError(
                    f"Training on {name} takes {needed} classes, and has {len(pool.names)}. See data.sources."
                )

    def waves(self, clips: Sequence[Clip], length: int, draws: Any = random) -> Tensor:
        waves = torch.from_numpy(np.stack([clip.crop(length, self.rate, draws) for clip in clips]))
        return waves * self.rms / waves.square().mean(1, keepdim=True).sqrt().clamp(min=1e-8) if self.rms else waves

    def _example(self, pool: Pool, queries: int) -> dict[str, Any]:
        """Two mixtures. Their sources are summed here, so that no later step can see one alone."""
        each = queries if pool.kinds[pool.names[0]][0].label else 1
        clips = pool.draw(2 * each)
        gains = torch.empty(len(clips), 1).uniform_(0.5, 1.5)
        mixtures = ((gains * self.waves(clips, self.samples)).clamp(-1, 1) / len(clips)).view(2, each, -1).sum(1)
        halves = (clips[:each], clips[each:])
        captions = [prompt(*(str(clip.label) for clip in half)) if each > 1 else half[0].caption for half in halves]
        phrases, weights = zip(
            *(exactly([phrase for clip in half for phrase in clip.phrases], queries) for half in halves), strict=True
        )
        return {"mixtures": mixtures, "captions": captions, "phrases": list(phrases), "weights": torch.tensor(weights)}

    def train_size(self) -> int:
        return len(self.clips["train"])

    def train_batch(self, step: int, part: int, num_parts: int) -> Batch:
        batch = {}
        for name, pool in self.pools.items():
            examples = [
                self._example(pool, self.sources if name == "mixtures" else 1)
                for _ in range(self.batch_size // num_parts)
            ]
            columns = {key: [example[key] for example in examples] for key in examples[0]}
            batch[name] = columns | {key: torch.stack(columns[key]) for key in ("mixtures", "weights")}
        return batch

    def pair_batch(self, split: str, numbers: list[int]) -> Batch:
        pairs = [self.pairs[split][at] for at in numbers]
        generators = (random.Random(derive_seed(self.split.seed, split, at)) for at in numbers)
        sources = torch.stack(
            [self.waves(pair, self.test_samples, draws) for pair, draws in zip(pairs, generators, strict=True)]
        )
        return {"sources": sources / 2, "captions": [[clip.caption for clip in pair] for pair in pairs]}

    def item_sets(self, evaluation: Evaluation) -> dict[str, ItemSet]:
        if self.query is not None:
            return {"recordings": ItemSet(len(self.recordings), 1, lambda numbers: {})}
        split = "val" if evaluation == "val" else "test"
        items = ItemSet(
            len(self.pairs[split]),
            self.eval_batch_size,
            lambda numbers: self.pair_batch(split, numbers),
            self.eval_limit,
        )
        return {"pairs": items} if items.size else {}
