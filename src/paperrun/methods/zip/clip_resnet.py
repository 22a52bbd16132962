"""The ResNet CLIPs, which transformers lacks. Layers are named as in OpenCLIP's files, which give all sizes."""

import pickle
import re
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import PreTrainedConfig

from paperrun.common.errors import InputError, first_line
from paperrun.data.sourcing import pretrained
from paperrun.parts.language.language_models import load_tokenizer
from paperrun.parts.model_loading import fixed_weights
from paperrun.parts.vision.clip import Clip

_HEAD_WIDTH = 64
_TINY = "tiny-random-clip-resnet"
_TEXT_NAMES = {
    "transformer.resblocks.": "blocks.",
    ".attn.": ".self_attn.",
    ".ln_1.": ".norm1.",
    ".ln_2.": ".norm2.",
    ".mlp.c_fc.": ".linear1.",
    ".mlp.c_proj.": ".linear2.",
}


class _Bottleneck(nn.Module):
    """Strides by average pooling, before the last convolution and before the shortcut's."""

    def __init__(self, incoming: int, width: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.conv1 = nn.Conv2d(incoming, width, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(width)
        self.conv3 = nn.Conv2d(width, 4 * width, 1, bias=False)
        self.bn3 = nn.BatchNorm2d(4 * width)
        is_reshaping = stride > 1 or incoming != 4 * width
        shortcut = (nn.Conv2d(incoming, 4 * width, 1, bias=False), nn.BatchNorm2d(4 * width)) if is_reshaping else ()
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        inner = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())).relu()
        inner = self.bn3(self.conv3(F.avg_pool2d(inner, self.stride)))
        return (inner + self.downsample(F.avg_pool2d(x, self.stride))).relu()


class _AttentionPool(nn.Module):
    def __init__(self, width: int, positions: int, vector_width: int) -> None:
        super().__init__()
        self.positional_embedding = nn.Parameter(torch.randn(positions, width) / width**0.5)
        self.q_proj, self.k_proj, self.v_proj = (nn.Linear(width, width) for _ in range(3))
        self.c_proj = nn.Linear(width, vector_width)

    def forward(self, maps: Tensor) -> Tensor:
        """(N, 1 + H W, E): the pooled vector, and then each position through the value and output projections."""
        table = self.positional_embedding
        cells = maps.flatten(2).mT
        side = round((len(table) - 1) ** 0.5)
        positions = F.interpolate(table[1:].T.reshape(1, -1, side, side), maps.shape[2:], mode="bilinear")
        x = torch.cat([cells.mean(1, keepdim=True) + table[0], cells + positions.flatten(2).mT], 1)
        projected = (self.q_proj(x[:, :1]), self.k_proj(x), self.v_proj(x))
        heads = (part.unflatten(2, (-1, _HEAD_WIDTH)).transpose(1, 2) for part in projected)
        pooled = F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        return self.c_proj(torch.cat([pooled, self.v_proj(cells)], 1))


class Trunk(nn.Module):
    def __init__(self, width: int, depths: Sequence[int], positions: int, vector_width: int) -> None:
        super().__init__()
        half = width // 2
        incoming = width
        self.conv1 = nn.Conv2d(3, half, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(half)
        self.conv2 = nn.Conv2d(half, half, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(half)
        self.conv3 = nn.Conv2d(half, width, 3, padding=1, bias=False)
        self.bn3 = nn.BatchNorm2d(width)
        for stage, depth in enumerate(depths):
            inner = width * 2**stage
            rest = (_Bottleneck(4 * inner, inner, 1) for _ in range(depth - 1))
            self.add_module(f"layer{stage + 1}", nn.Sequential(_Bottleneck(incoming, inner, 2 if stage else 1), *rest))
            incoming = 4 * inner
        self.attnpool = _AttentionPool(incoming, positions, vector_width)

    def forward(self, x: Tensor, stages: int) -> Tensor:
        """The maps after so many stages, at a stride of 2^(stages + 1)."""
        for convolution, norm in ((self.conv1, self.bn1), (self.conv2, self.bn2), (self.conv3, self.bn3)):
            x = norm(convolution(x)).relu()
        x = F.avg_pool2d(x, 2)
        for stage in range(stages):
            x = self.get_submodule(f"layer{stage + 1}")(x)
        return x


def _quick_gelu(x: Tensor) -> Tensor:
    return x * (1.702 * x).sigmoid()


class Towers(nn.Module):
    def __init__(self, visual: Trunk, vocabulary: int, context: int, width: int, depth: int) -> None:
        super().__init__()
        self.visual = visual
        self.token_embedding = nn.Embedding(vocabulary, width)
        self.ln_final = nn.LayerNorm(width)
        self.positional_embedding = nn.Parameter(torch.randn(context, width) / 100)
        self.text_projection = nn.Parameter(torch.randn(width, visual.attnpool.c_proj.out_features) / width**0.5)
        self.logit_scale = nn.Parameter(torch.tensor(100.0).log())
        shape = (width, width // _HEAD_WIDTH, 4 * width, 0.0, _quick_gelu)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(*shape, batch_first=True, norm_first=True) for _ in range(depth)
        )

    def text(self, tokens: Tensor) -> Tensor:
        x = self.token_embedding(tokens) + self.positional_embedding[: tokens.shape[1]]
        future = nn.Transformer.generate_square_subsequent_mask(tokens.shape[1], tokens.device)
        for block in self.blocks:
            x = block(x, future, is_causal=True)
        return self.ln_final(x) @ self.text_projection


def towers_from(stored: dict[str, Tensor]) -> Towers:
    def count(prefix: str) -> int:
        return len({found[1] for key in stored if (found := re.match(rf"{prefix}\.(\d+)\.", key))})

    # On no device, as the weights are about to be replaced.
    with torch.device("meta"):
        trunk = Trunk(
            len(stored["visual.conv3.weight"]),
            [count(f"visual.layer{stage}") for stage in (1, 2, 3, 4)],
            len(stored["visual.attnpool.positional_embedding"]),
            stored["text_projection"].shape[1],
        )
        vocabulary, width = stored["token_embedding.weight"].shape
        towers = Towers(trunk, vocabulary, len(stored["positional_embedding"]), width, count("transformer.resblocks"))
    state = OrderedDict()
    wanted = towers.state_dict()
    for key, value in stored.items():
        for theirs, ours in _TEXT_NAMES.items():
            key = key.replace(theirs, ours)
        if key in wanted:
            state[key] = value
    towers.load_state_dict(state, assign=True)
    return towers.float()


def load_towers(name: str) -> Towers:
    if name == _TINY:
        with fixed_weights():
            return Towers(Trunk(4, [1, 1, 2, 1], 5, 8), 257, 77, _HEAD_WIDTH, 2).eval().requires_grad_(False)
    folder = pretrained.locate(name)
    files = [folder / file for file in pretrained.OPEN_CLIP_WEIGHTS if (folder / file).exists()]
    if not files:
        raise InputError(f"{name} has no {' or '.join(pretrained.OPEN_CLIP_WEIGHTS)}, as a ResNet CLIP would.")
    try:
        stored = load_file(files[0]) if files[0].suffix != ".bin" else torch.load(files[0], "cpu", weights_only=True)
        return towers_from(stored).eval().requires_grad_(False)
    except (KeyError, RuntimeError, EOFError, SafetensorError, pickle.UnpicklingError) as error:
        raise InputError(f"{name} cannot be loaded as a ResNet CLIP: {first_line(error)}") from error


class ClipResNet(Clip):
    def _load(self, name: str) -> tuple[Any, Any]:
        # The config.json beside OpenCLIP's files is timm's, which transformers reads only with timm installed.
        return load_towers(name), load_tokenizer(name, config=PreTrainedConfig())

    def _text(self, tokens: Tensor) -> Tensor:
        return self.model.text(tokens)
