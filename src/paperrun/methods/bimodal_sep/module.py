"""Trains the U-Net on sums of two mixtures: to give each back, and to split each by its phrases."""

import random
import shutil
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import soundfile
import soxr
import torch
from numpy.typing import NDArray
from torch import Tensor

from paperrun.common.errors import InputError
from paperrun.data.base import Batch, Evaluation
from paperrun.data.sourcing.cache import cache_root
from paperrun.methods.bimodal_sep.clips import opened
from paperrun.methods.bimodal_sep.data import Pool, Sounds
from paperrun.methods.bimodal_sep.embeddings import Clap, EmbeddingOptions, JointEmbedding, SmallEmbedding
from paperrun.methods.bimodal_sep.evaluation import Separator, draw_spectrograms
from paperrun.methods.bimodal_sep.losses import contrastive_loss, weighted_l1
from paperrun.methods.bimodal_sep.phrases import prompt
from paperrun.methods.bimodal_sep.streaming import separate_file
from paperrun.methods.bimodal_sep.unet import ConditionalUNet, Text
from paperrun.options import Count, NonNegative, Options, Positive, Share, checked
from paperrun.parts.training.schedules import scheduled, warmup_cosine
from paperrun.runner.base import Items, Outputs, Scores

_EMBEDDING_BATCH = 32
_SECONDS_DRAWN = 20
_WAITING = "separated-"


class LossOptions(Options):
    reconstruction: NonNegative
    consistency: NonNegative
    contrastive: NonNegative
    supervised: Positive
    merge_duplicates: bool
    symmetric: bool
    phrases_on: Literal["sum", "own"]


def _waiting_sound(stored: str) -> Path:
    """A resumed run reads this path from its directory, and it is copied and deleted, so it must be one of ours."""
    folder = Path(stored).parent.name
    file = cache_root() / folder / "sound.wav"
    if not folder.startswith(_WAITING) or not file.is_file():
        raise InputError(f"The separated sound {stored} is not in the cache. Start the prediction again.")
    return file


class TextSeparation(Separator):
    needs_weights_for = ("test", "predict")
    embedding: JointEmbedding
    # The rate, level and window of training, from the checkpoint. A recording is separated at these.
    signal: dict[str, Any]

    @checked
    def __init__(
        self,
        *,
        embedding: EmbeddingOptions,
        mode: Literal["weak", "supervised", "semi"],
        single_share: Share,
        losses: LossOptions,
        widths: list[Count],
        attention_levels: Count,
        heads: Count,
        lr: Positive,
        schedule: Literal["cosine", "steps"],
        weight_decay: NonNegative,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if attention_levels > len(widths) or any(width % heads for width in widths[-attention_levels:]):
            raise InputError(f"The last {attention_levels} of method.widths must be multiples of method.heads={heads}.")
        if not (losses.reconstruction or losses.consistency or losses.contrastive):
            raise InputError("Every weight in method.losses is 0, so the mixtures would teach nothing.")
        self.options = embedding
        self.mode = mode
        self.single_share = single_share
        self.losses = losses
        self.shape = (widths, attention_levels, heads)
        self.lr = lr
        self.schedule = schedule
        self.weight_decay = weight_decay

    def build(self, data: Sounds) -> None:
        super().build(data)
        options = self.options
        self.embedding = Clap(options.clap_model) if options.name == "clap" else SmallEmbedding(options.text_model)
        probe = self.embedding.text(["a sound"], torch.device("cpu"))
        self.network = ConditionalUNet(*self.shape, probe.states.shape[2], probe.vectors.shape[1])

    def _fit_small_embedding(self, embedding: SmallEmbedding) -> None:
        data = self.data
        pool = Pool(data.singles or [clip for clip in data.clips["train"] if clip.label])
        if len(pool.names) < 2:
            raise InputError(
                "The small embedding needs classes to learn from. Use embedding=clap, or data.singles_path."
            )

        def draw() -> tuple[Tensor, Tensor]:
            classes = random.choices(range(len(pool.names)), k=_EMBEDDING_BATCH)
            clips = [random.choice(pool.kinds[pool.names[at]]) for at in classes]
            return data.waves(clips, data.samples), torch.tensor(classes)

        key = [data.fitted_state(), data.rate, data.samples, data.rms]
        embedding.fit(pool.names, draw, self.options.steps, key)

    def setup(self, stage: str) -> None:
        if stage != "fit":
            return
        self.data.prepare(self.mode, self.single_share)
        if isinstance(self.embedding, SmallEmbedding):
            self._fit_small_embedding(self.embedding)
        self.embedding.check_spread(next(iter(self.data.pools.values())).names[:20])

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        centre = self.embedding.centre if isinstance(self.embedding, SmallEmbedding) else None
        checkpoint["signal"] = {
            "rate": self.data.rate,
            "rms": self.data.rms,
            "window": self.data.test_samples,
            "centre": centre,
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if "signal" not in checkpoint:
            raise InputError("The run in from_run did not train a separator, so there is none to take up.")
        self.signal = checkpoint["signal"]
        if self.data.query is None and self.data.rate != self.signal["rate"]:
            raise InputError(f"The separator was trained at {self.signal['rate']} Hz. Set data.rate to that.")
        if isinstance(self.embedding, SmallEmbedding) and self.signal["centre"] is not None:
            self.embedding.centre_on(self.signal["centre"])

    def configure_optimizers(self) -> Any:
        def factor(step: int) -> float:
            if self.schedule == "cosine":
                return warmup_cosine(step, self.total_steps, 0.3)
            return 0.1 ** (step / self.total_steps // 0.3)

        optimizer = torch.optim.Adam(self.parameters(), self.lr, weight_decay=self.weight_decay, fused=self.may_fuse)
        return scheduled(optimizer, factor)

    def _text(self, prompts: list[list[str]]) -> Text:
        states, mask, vectors = self.embedding.text([query for some in prompts for query in some], self.device)
        return Text(states.to(self.dtype), mask, vectors.to(self.dtype))

    def masks(self, magnitudes: Tensor, prompts: list[list[str]]) -> Tensor:
        return self.network(magnitudes, self._text(prompts))

    def _losses(self, batch: Batch, *, splits: bool) -> dict[str, Tensor]:
        """For mixtures M_1 and M_2 (B, 2, T), their sum X, and the network's mask m(q) for a query q:

            reconstruction (URL) = weighted L1 from m(caption_n) |X| to |M_n|
            consistency (CRL)    = weighted L1 from sum_k a_nk m(phrase_nk) |X| to |M_n|
            contrastive (CNT)    = between the embeddings of the sound m(phrase_nk) X and of phrase_nk

        The last two need `splits`. With `phrases_on=own`, M_n takes the place of X in them.
        """
        options = self.losses
        phrases = batch["phrases"]
        spectra = self.stft.forward(batch["mixtures"])
        whole = spectra.sum(1, keepdim=True)
        targets = spectra.abs()
        is_joint = splits and options.phrases_on == "sum"
        queries = [
            [*captions, *first, *second] if is_joint else captions
            for captions, (first, second) in zip(batch["captions"], phrases, strict=True)
        ]
        masks = self.masks(whole.abs()[:, 0], queries)
        losses = {"reconstruction": weighted_l1(masks[:, :2] * whole.abs(), targets, whole.abs())}
        if not splits:
            return losses
        by_mixture = [some for pair in phrases for some in pair]
        masks = masks[:, 2:] if is_joint else self.masks(targets.flatten(0, 1), by_mixture)
        # (B, 2, K, bins, frames)
        masks = masks.reshape(*batch["weights"].shape, *targets.shape[2:])
        heard = whole if is_joint else spectra
        remixed = (batch["weights"][..., None, None] * masks).sum(2) * heard.abs()
        losses["consistency"] = weighted_l1(remixed, targets, targets)
        if options.contrastive:
            waves = self.stft.inverse(masks * heard[:, :, None], batch["mixtures"].shape[2])
            vectors = (self.embedding.audio(waves.flatten(0, 2), self.data.rate), self._text(by_mixture).vectors)
            audio, text = (each.view(*waves.shape[:3], -1) for each in vectors)
            losses["contrastive"] = contrastive_loss(
                audio, text, self.embedding.scale, merge=options.merge_duplicates, symmetric=options.symmetric
            )
        return losses

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        losses = {}
        if "mixtures" in batch:
            losses = self._losses(batch["mixtures"], splits=bool(self.losses.consistency or self.losses.contrastive))
        if "singles" in batch:
            losses["supervised"] = self._losses(batch["singles"], splits=False)["reconstruction"]
        total = torch.stack([getattr(self.losses, name) * loss for name, loss in losses.items()]).sum()
        return {"loss": total} | {name: loss.detach() for name, loss in losses.items()}

    def estimates(self, batch: Batch) -> Tensor:
        spectrum = self.stft.forward(batch["sources"].sum(1).to(self.dtype))
        return self.stft.inverse(
            self.masks(spectrum.abs(), batch["captions"]) * spectrum[:, None], batch["sources"].shape[2]
        )

    def validation_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        return super().predict_step(batch, batch_idx)

    def _separated(self, samples: NDArray) -> NDArray:
        """One mask, from the channels' mean at the level of training, for all of them."""
        waves = torch.from_numpy(samples.T.copy()).to(self.network.gain)
        level = float(waves.mean(0).square().mean().sqrt())
        gain = self.signal["rms"] / 2**0.5 / max(level, 1e-6) if self.signal["rms"] else 1.0
        spectra = self.stft.forward(waves)
        query = str(self.data.query)
        if "sound" not in query.lower():
            query = prompt(query)
        mask = self.masks(gain * spectra.mean(0, keepdim=True).abs(), [[query]])[0]
        return self.stft.inverse(mask * spectra, len(samples)).T.float().cpu().numpy()

    def predict_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        if batch["set"] == "pairs":
            return super().predict_step(batch, batch_idx)
        # A step's result is kept in memory, so the sound waits in the cache until the outputs are written.
        cache_root().mkdir(parents=True, exist_ok=True)
        target = Path(tempfile.mkdtemp(prefix=_WAITING, dir=cache_root()), "sound.wav")
        try:
            separate_file(
                self.data.recordings[batch["index"][0]],
                target,
                self.signal["rate"],
                self.signal["window"],
                self._separated,
            )
        except BaseException:
            shutil.rmtree(target.parent)
            raise
        return {"file": [str(target)]}

    def score(self, evaluation: Evaluation, items: Items) -> Scores:
        scores = super().score(evaluation, items)
        scores.notes["embedding"] = self.embedding.description
        return scores

    def write_outputs(self, evaluation: Evaluation, items: Items, outputs: Outputs) -> None:
        if "pairs" in items:
            super().write_outputs(evaluation, items, outputs)
            return
        waiting = list(map(_waiting_sound, items["recordings"]["file"]))
        stems = [PurePosixPath(recording.name).stem for recording in self.data.recordings]
        for at, (file, stem) in enumerate(zip(waiting, stems, strict=True)):
            name = f"{stem}-{at + 1}" if stems.count(stem) > 1 else stem
            shutil.copyfile(file, outputs.artifacts / f"{name}.wav")
        rate = soundfile.info(waiting[0]).samplerate
        with opened(self.data.recordings[0]) as sound:
            heard = soxr.resample(
                sound.read(_SECONDS_DRAWN * sound.samplerate, "float32", always_2d=True).mean(1), sound.samplerate, rate
            )
        taken = soundfile.read(waiting[0], _SECONDS_DRAWN * rate, dtype="float32", always_2d=True)[0].mean(1)
        if len(taken):
            shown = {"the recording": torch.from_numpy(heard), f"separated: {self.data.query}": torch.from_numpy(taken)}
            draw_spectrograms(outputs.figures / "separation.png", shown, self.stft, rate, 2)
        for file in waiting:
            shutil.rmtree(file.parent)
