"""CLIP's unit vectors for names and for pictures."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from paperrun.parts.language.language_models import load_tokenizer, padded
from paperrun.parts.model_loading import frozen_on
from paperrun.parts.vision.models import CLIP, load_vision_model, prepared

_LONGEST_PROMPT = 77


class Clip:
    """A transformers `CLIPModel`. No module, so that nothing trains or stores it."""

    def __init__(self, name: str) -> None:
        self.model, self.tokenizer = self._load(name)
        self.scale = float(self.model.logit_scale.exp())

    def _load(self, name: str) -> tuple[Any, Any]:
        return load_vision_model(name, "clip"), load_tokenizer(name)

    def _text(self, tokens: Tensor) -> Tensor:
        """A vector for each position of the prompts (N, L)."""
        return self.model.text_projection(self.model.text_model(input_ids=tokens).last_hidden_state)

    def name_vectors(self, names: Sequence[str], templates: Sequence[str]) -> Tensor:
        """(names, E): the mean over templates of the prompts' unit vectors, made a unit vector again."""
        vectors = []
        device = self.model.logit_scale.device
        for name in names:
            prompts = [template.replace("{}", name.replace("_", " ")) for template in templates]
            tokens, is_real = padded(
                self.tokenizer(prompts, truncation=True, max_length=_LONGEST_PROMPT).input_ids, device
            )
            with frozen_on(device):
                # Attention is causal, so the last real token has not seen the padding.
                last = self._text(tokens)[torch.arange(len(tokens)), is_real.sum(1) - 1]
            vectors.append(F.normalize(last).mean(0))
        return F.normalize(torch.stack(vectors))

    def picture_vectors(self, pictures: Sequence[Tensor]) -> Tensor:
        """(N, E), for pictures (3, H, W) from 0 to 255, each squashed to the size that the model was trained at."""
        side = self.model.config.vision_config.image_size
        device = pictures[0].device
        with frozen_on(device):
            inputs = torch.cat([prepared(picture[None], (side, side), CLIP) for picture in pictures])
            pooled = self.model.to(device).vision_model(pixel_values=inputs).pooler_output
            return F.normalize(self.model.visual_projection(pooled))
