"""The frozen joint embedding of text and sound: CLAP, or a small one that is trained on the spot."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from paperrun.common.errors import InputError
from paperrun.common.precision import full_precision
from paperrun.common.seeding import reseed
from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.cache import processed
from paperrun.methods.bimodal_sep.spectra import Stft, resampled
from paperrun.methods.bimodal_sep.unet import Text
from paperrun.options import Count, Options
from paperrun.parts.language import language_models

log = logging.getLogger(__name__)

_LONGEST_PROMPT = 77
_REMEMBERED_PROMPTS = 5000
_LOUDEST_OTHER = 1.5
_LOG_GAINS = (-3.0, -1.2)
_CLAP_RATE = 48_000
_CLAP_SAMPLES = 480_000


class EmbeddingOptions(Options):
    name: Literal["clap", "small"]
    clap_model: str
    text_model: str
    # Of the small embedding's own training.
    steps: Count


class JointEmbedding:
    """No module, so that nothing trains it, switches it to training mode or stores it."""

    scale: float
    description: str

    def __init__(self, name: str) -> None:
        self.model = language_models.load_encoder(name).requires_grad_(False)
        self.tokenizer = language_models.load_tokenizer(name)
        self.known: dict[str, tuple[Tensor, Tensor]] = {}

    def _encoded(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Token states (L, D) and a vector, for one prompt's tokens (1, L)."""
        raise NotImplementedError

    def audio(self, waves: Tensor, rate: int) -> Tensor:
        """Unit vectors (N, E), with a gradient for the waves (N, T)."""
        raise NotImplementedError

    @torch.no_grad()
    def text(self, prompts: Sequence[str], device: torch.device) -> Text:
        if len(self.known) > _REMEMBERED_PROMPTS:
            self.known.clear()
        for prompt in set(prompts) - self.known.keys():
            tokens = self.tokenizer.encode(prompt, truncation=True, max_length=_LONGEST_PROMPT)
            with full_precision(device):
                self.model.to(device)
                self.known[prompt] = self._encoded(torch.tensor([tokens], device=device))
        states = [self.known[prompt][0].to(device) for prompt in prompts]
        vectors = [self.known[prompt][1].to(device) for prompt in prompts]
        mask = pad_sequence([torch.ones_like(tokens[:, 0], dtype=torch.bool) for tokens in states], batch_first=True)
        return Text(pad_sequence(states, batch_first=True), mask, F.normalize(torch.stack(vectors)))

    def check_spread(self, prompts: Sequence[str]) -> None:
        vectors = self.text(prompts, torch.device("cpu")).vectors
        if len(prompts) > 1 and (vectors @ vectors.T).min() > 0.99:
            log.warning(
                "%s gives nearly the same vector for every prompt, so queries will do little.", self.description
            )


class Clap(JointEmbedding):
    def __init__(self, name: str) -> None:
        from transformers import ClapFeatureExtractor

        super().__init__(name)
        if self.model.config.model_type != "clap" or self.model.config.audio_config.enable_fusion:
            raise InputError(f"{name} is not a CLAP model without fusion, such as laion/clap-htsat-unfused.")
        self.description = f"CLAP ({name})"
        self.scale = float(self.model.logit_scale_a.exp())
        folder = pretrained.locate(name)
        has_settings = (folder / "preprocessor_config.json").exists()
        extractor = ClapFeatureExtractor.from_pretrained(folder) if has_settings else ClapFeatureExtractor()
        self.filters = torch.from_numpy(extractor.mel_filters_slaney).float()

    def _encoded(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model.text_model(input_ids=tokens)
        return output.last_hidden_state[0], self.model.text_projection(output.pooler_output)[0]

    def log_mel(self, waves: Tensor, rate: int) -> Tensor:
        """(N, 1, 1001, 64), as CLAP's extractor gives it. That one works in NumPy, which would cut the gradient."""
        waves = resampled(waves.float(), rate, _CLAP_RATE)[:, :_CLAP_SAMPLES]
        waves = F.pad(waves.repeat(1, _CLAP_SAMPLES // waves.shape[1]), (0, _CLAP_SAMPLES % waves.shape[1]))
        power = torch.view_as_real(Stft(size=1024, hop=480).forward(waves)).square().sum(-1)
        with full_precision(waves):
            return 10 * (power.mT @ self.filters.to(power)).clamp(min=1e-10).log10()[:, None]

    def audio(self, waves: Tensor, rate: int) -> Tensor:
        pooled = self.model.to(waves.device).audio_model(input_features=self.log_mel(waves, rate)).pooler_output
        return F.normalize(self.model.audio_projection(pooled).to(waves.dtype))


def _among_others(waves: Tensor) -> Tensor:
    """Each of the waves (N, T) with three of the others over it, at the level of a source in a training mixture.

    A tower that has heard only clean sounds rewards masks that carve a class's spectrum out of anything.
    """
    others = sum(waves.roll(shift, 0) * torch.rand(len(waves), 1) * _LOUDEST_OTHER for shift in (1, 2, 3))
    return (waves + others) * torch.empty(len(waves), 1).uniform_(*_LOG_GAINS).exp()


class SmallEmbedding(JointEmbedding):
    """A text encoder's vectors, less the mean of the classes', and a small network on log spectra that aims at them.

    It sees labelled single sources, as CLAP's pretraining did.
    """

    scale = 10.0

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.description = f"a small embedding on {name}, trained here on labelled single sources"
        self.name = name
        self.stft = Stft(size=126, hop=64)
        self.centre = torch.zeros(self.model.config.hidden_size)
        layers = (nn.Conv1d(64, 96, 5, padding=2), nn.GELU(), nn.Conv1d(96, 96, 5, padding=4, dilation=2), nn.GELU())
        self.tower = nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(96, len(self.centre)))

    def _encoded(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        states = self.model(input_ids=tokens)[0][0]
        return states, states.mean(0) - self.centre.to(states)

    def audio(self, waves: Tensor, rate: int) -> Tensor:
        # The level is not normalised, or a mask near zero could pass for any sound.
        power = torch.view_as_real(self.stft.forward(waves.float())).square().sum(-1)
        return F.normalize(self.tower.to(waves.device)((power + 1e-8).sqrt().log1p()).to(waves.dtype))

    def centre_on(self, centre: Tensor) -> None:
        self.centre = centre
        self.known = {}

    def fit(self, prompts: list[str], draw: Callable[[], tuple[Tensor, Tensor]], steps: int, key: Any) -> None:
        """`draw` gives waves and their prompts' numbers. The result is cached, and the same for every run's seed."""
        cpu = torch.device("cpu")
        self.text(prompts, cpu)
        # A separator that is trained further keeps the text vectors that it knows.
        if not self.centre.any():
            self.centre_on(torch.stack([self.known[prompt][1] for prompt in prompts]).mean(0))

        def train(folder: Path) -> None:
            log.info("Training the small embedding, once")
            reseed("small embedding")
            for layer in self.tower:
                getattr(layer, "reset_parameters", lambda: None)()
            optimizer = torch.optim.AdamW(self.tower.parameters(), 3e-3)
            vectors = self.text(prompts, cpu).vectors
            for step in range(steps):
                optimizer.param_groups[0]["lr"] = 3e-3 * (1 - step / steps)
                waves, classes = draw()
                waves = _among_others(waves)
                optimizer.zero_grad()
                F.cross_entropy(self.scale * self.audio(waves, 0) @ vectors.T, classes).backward()
                optimizer.step()
            save_file(self.tower.state_dict(), folder / "tower.safetensors")

        folder = processed(
            "small-embedding",
            [
                key,
                prompts,
                steps,
                _LOUDEST_OTHER,
                _LOG_GAINS,
                self.centre.round(decimals=3).tolist(),
                pretrained.revision(self.name),
            ],
            train,
        )
        self.tower.requires_grad_(False).load_state_dict(load_file(folder / "tower.safetensors"))
