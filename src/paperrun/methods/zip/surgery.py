"""A dense map for each class from a CLIP ViT, through the second stream of CLIP Surgery (Li et al., 2023)."""

from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor


def _embedded(embeddings: Any, pictures: Tensor) -> Tensor:
    patches = embeddings.patch_embedding(pictures)
    table = embeddings.position_embedding.weight
    side = round((len(table) - 1) ** 0.5)
    positions = F.interpolate(table[1:].T.reshape(1, -1, side, side), patches.shape[2:], mode="bilinear")
    first = (embeddings.class_embedding + table[0]).expand(len(pictures), 1, -1)
    return torch.cat([first, (patches + positions).flatten(2).mT], 1)


def two_stream_tokens(clip: Any, pictures: Tensor, blocks: int = 6) -> Tensor:
    """(N, 1 + patches, E) of a transformers `CLIPModel`: the class token of its own stream x, and the patches of y.

    In each of the last `blocks` blocks, y += W_o softmax(V V^T / sqrt(d)) V + b_o, with V the values of x.
    """
    tower = clip.vision_model
    x = tower.pre_layrnorm(_embedded(tower.embeddings, pictures))
    y = None
    layers = tower.encoder.layers
    for depth, layer in enumerate(layers):
        if depth >= len(layers) - blocks:
            attention = layer.self_attn
            values = attention.v_proj(layer.layer_norm1(x)).unflatten(2, (-1, attention.head_dim)).transpose(1, 2)
            mixed = F.scaled_dot_product_attention(values, values, values).transpose(1, 2).flatten(2)
            y = (x if y is None else y) + attention.out_proj(mixed)
        x = layer(x, None)
    assert y is not None
    return clip.visual_projection(tower.post_layernorm(torch.cat([x[:, :1], y[:, 1:]], 1)))


def class_maps(tokens: Tensor, names: Tensor, empty: Tensor, unit_along: Literal["tokens", "channels"]) -> Tensor:
    """The semantic clue S_c = f . (t_c - t_0), (C, patches), for tokens f (1 + patches, E) and names t_c (C, E).

    t_0 is the vector of the `empty` name.
    """
    return (names - empty) @ F.normalize(tokens, dim=0 if unit_along == "tokens" else 1)[1:].T


def unit_range(maps: Tensor) -> Tensor:
    """Each of the maps (C, H, W) from 0 to 1. A flat one becomes zeros."""
    low, high = maps.amin((1, 2), keepdim=True), maps.amax((1, 2), keepdim=True)
    return (maps - low) / (high - low).clamp(min=1e-12)
