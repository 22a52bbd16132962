"""Instances drawn over their pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib import colormaps
from PIL import Image, ImageDraw
from scipy import ndimage
from torch import Tensor

from paperrun.common.plotting import panels
from paperrun.methods.zip.pipeline import Trace
from paperrun.methods.zip.scenes import Instance

_SHORTEST_SIDE = 384


def overlay(pixels: Tensor, instances: Sequence[Instance], classes: Sequence[str]) -> Image.Image:
    canvas = pixels.cpu().permute(1, 2, 0).numpy().astype(np.float32)
    # The largest first, so that none is hidden.
    for at, instance in sorted(enumerate(instances), key=lambda pair: -pair[1].area):
        mask = instance.mask().numpy()
        colour = 255 * np.array(colormaps["tab10"](at % 10)[:3])
        canvas[mask] = (canvas[mask] + colour) / 2
        canvas[mask & ~ndimage.binary_erosion(mask)] = 255
    zoom = max(_SHORTEST_SIDE // max(canvas.shape[:2]), 1)
    picture = Image.fromarray(canvas.astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1))
    pen = ImageDraw.Draw(picture)
    size = max(max(picture.size) // 32, 14)
    for instance in instances:
        text = f"{classes[instance.label]} {instance.score:.2f}"
        pen.text(
            (zoom * instance.box[0], zoom * instance.box[1]),
            text,
            "white",
            font_size=size,
            stroke_width=1,
            stroke_fill="black",
        )
    return picture


def draw_steps(path: Path, rows: Sequence[tuple[Tensor, Trace]], classes: Sequence[str]) -> None:
    with panels(path, 4 * len(rows), columns=4, size=(3.2, 2.5)) as axes:
        for at, (pixels, trace) in enumerate(rows):
            clue, clusters, proposals, instances = axes[4 * at : 4 * at + 4]
            clue.imshow(pixels.permute(1, 2, 0))
            clue.set_title(f"clue: {', '.join(classes[label] for label in trace.maps) or 'no class'}"[:44])
            if trace.maps:
                clue.imshow(torch.stack(list(trace.maps.values())).amax(0).cpu(), alpha=0.6, cmap="magma")
            if trace.clusters is not None:
                clusters.imshow(trace.clusters, cmap="tab20", interpolation="nearest")
                clusters.set_title("clusters")
            for axis, title, found in (
                (proposals, "proposals", trace.proposals),
                (instances, "instances", trace.instances),
            ):
                axis.imshow(overlay(pixels, found, classes))
                axis.set_title(f"{len(found)} {title}")
        for axis in axes:
            axis.set_axis_off()


def draw_overlays(path: Path, pictures: Sequence[Image.Image]) -> None:
    with panels(path, len(pictures), size=(3.8, 3.0)) as axes:
        for axis, picture in zip(axes, pictures, strict=True):
            axis.imshow(picture)
            axis.set_axis_off()
