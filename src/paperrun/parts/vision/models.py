"""Loads vision models by name, and brings pictures to the size and range that they expect."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoConfig, AutoModel, CLIPConfig, Dinov2Config, ResNetConfig, SamConfig

from paperrun.common.errors import InputError
from paperrun.parts.model_loading import from_folder, load_model

Statistics = tuple[tuple[float, ...], tuple[float, ...]]
IMAGENET: Statistics = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
CLIP: Statistics = ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711))

_TOWER = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
_SAM_TOWER = {"hidden_size": 16, "num_attention_heads": 2, "mlp_dim": 32}
TINY_MODELS: dict[str, Callable[[], Any]] = {
    "tiny-random-clip": lambda: CLIPConfig(
        text_config=_TOWER | {"vocab_size": 257, "bos_token_id": 256, "eos_token_id": 256, "pad_token_id": 256},
        vision_config=_TOWER | {"image_size": 32, "patch_size": 8},
        projection_dim=8,
    ),
    "tiny-random-dinov2": lambda: Dinov2Config(hidden_size=16, num_hidden_layers=3, num_attention_heads=2),
    "tiny-random-resnet": lambda: ResNetConfig(
        embedding_size=8,
        hidden_sizes=[8, 8, 16, 16],
        depths=[1] * 4,
        layer_type="basic",
        id2label=dict(enumerate(["red disc", "green disc", "blue disc", "tabby, cat"])),
    ),
    "tiny-random-sam": lambda: SamConfig(
        vision_config=_SAM_TOWER
        | {"num_hidden_layers": 2, "global_attn_indexes": [1], "window_size": 2, "initializer_range": 0.02}
        | {"image_size": 64, "patch_size": 8, "output_channels": 16, "num_pos_feats": 8},
        prompt_encoder_config={"hidden_size": 16, "image_size": 64, "patch_size": 8, "mask_input_channels": 4},
        mask_decoder_config=_SAM_TOWER | {"iou_head_hidden_dim": 16},
    ),
}


def load_vision_model(name: str, kind: str, loader: Any = AutoModel) -> Any:
    """Frozen. `kind` is the `model_type` that it must have."""
    config = TINY_MODELS[name]() if name in TINY_MODELS else from_folder(AutoConfig, name, f"a {kind} model")
    if config.model_type != kind:
        raise InputError(f"{name} is a {config.model_type} model, and a {kind} model is needed here.")
    return load_model(loader, name, f"a {kind} model", TINY_MODELS).requires_grad_(False)


def prepared(pixels: Tensor, size: tuple[int, int], statistics: Statistics, mode: str = "bicubic") -> Tensor:
    """Pictures (N, 3, H, W) from 0 to 255, resized whole and standardised. A crop would misalign dense maps."""
    scaled = F.interpolate(pixels.float(), size, mode=mode, antialias=True).clamp(0, 255) / 255
    mean, deviation = torch.tensor(statistics, device=pixels.device)[:, :, None, None]
    return (scaled - mean) / deviation


def with_short_side(pixels: Tensor, side: int, multiple: int) -> tuple[int, int]:
    """A size of about the picture's shape, in whole cells. A panorama is kept to four squares' worth of pixels."""
    height, width = pixels.shape[-2:]
    scale = min(side / min(height, width), 2 * side / (height * width) ** 0.5)
    rows, columns = (multiple * max(round(length * scale / multiple), 1) for length in (height, width))
    return rows, columns
