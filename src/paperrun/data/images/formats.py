"""From bytes to 8-bit pixels, (N, C, H, W) with one channel or three."""

import io
import math
import re
import struct
import sys
import warnings
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps, ImageSequence
from PIL.TiffImagePlugin import BITSPERSAMPLE, PLANAR_CONFIGURATION, TiffImageFile
from torch import Tensor
from torch.nn import functional

from paperrun.common.errors import InputError, first_line

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".webp", ".tif", ".tiff", ".ppm", ".pgm", ".pbm")
# By content, whatever the suffix. Pillow knows more, some of which start other programs.
_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF", "PPM")
IDX_NAME = re.compile(r".*(idx[0-9]-ubyte|\.idx[0-9]?)(\.(gz|bz2|xz|zst))?", re.IGNORECASE)
# {a file of CIFAR's binary release: label bytes in each record}. CIFAR-100 has a coarse label, then the fine one.
CIFAR_BATCHES = {**{f"data_batch_{n}.bin": 1 for n in range(1, 6)}, "test_batch.bin": 1, "train.bin": 2, "test.bin": 2}
CIFAR_CLASS_LISTS = ("batches.meta.txt", "fine_label_names.txt")
_CIFAR_SHAPE = (3, 32, 32)
# What cameras and scanners put into files of 16 bits.
_DEPTHS = (8, 10, 12, 14, 16)
_OTHER_BYTE_ORDER = {
    f"{channels};16{order}": f"{channels};16{other}"
    for channels in ("RGB", "RGBA", "RGBX")
    for order, other in (("B", "L"), ("L", "B"), ("N", "B" if sys.byteorder == "little" else "L"))
}
# ITU-R BT.601
_LUMA = (0.299, 0.587, 0.114)
_IMAGES_AT_ONCE = 2048


def _check_tiff(picture: TiffImageFile, name: str) -> None:
    """Refuses what Pillow would read in part, or as noise. Smaller pages are previews."""
    sizes = [page.size for page in ImageSequence.Iterator(picture)]
    picture.seek(0)
    if sizes.count(picture.size) > 1:
        raise InputError(f"{name} is a stack of {len(sizes)} pictures. Save each in a file of its own.")
    if picture.tag_v2.get(PLANAR_CONFIGURATION) == 2 and picture.tag_v2.get(BITSPERSAMPLE, ())[:2] == (16, 16):
        raise InputError(f"{name} has colours of 16 bits in separate planes. Save it interleaved, or as PNG.")


def _loaded(content: bytes, name: str, *, low_bytes: bool = False) -> tuple[Image.Image, bool]:
    """The picture, upright, and whether it is in colours of 16 bits, of which Pillow keeps one byte."""
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(io.BytesIO(content), formats=_PILLOW_FORMATS)
            if isinstance(picture, TiffImageFile):
                _check_tiff(picture, name)
            swapped = [tile._replace(args=_in_other_byte_order(tile.args)) for tile in picture.tile]
            is_deep = picture.mode in ("RGB", "RGBA") and swapped != picture.tile
            if low_bytes:
                picture.tile = swapped
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
    except InputError:
        raise
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{name} is not an image in one of the formats {', '.join(_PILLOW_FORMATS)}.") from error
    # Each of Pillow's decoders has errors of its own.
    except Exception as error:
        raise InputError(f"{name} cannot be decoded: {first_line(error)}") from error
    return picture, is_deep


def _in_other_byte_order(layout: Any) -> Any:
    """Of a decoder's arguments, which name the layout of the pixels."""
    if isinstance(layout, tuple):
        return tuple(map(_in_other_byte_order, layout))
    return _OTHER_BYTE_ORDER.get(layout, layout) if isinstance(layout, str) else layout


def _bits_in_use(peak: float, name: str, bits: int | None, depths: set[int] | None) -> int:
    bits = bits or next((depth for depth in _DEPTHS if peak < 2**depth), 16)
    if 2**bits <= peak < 2**16:
        raise InputError(f"{name} has pixels of up to {peak:.0f}, more than {bits} bits hold. Set data.bits.")
    if depths is not None:
        depths.add(bits)
    return bits


def decode_picture(content: bytes, name: str, bits: int | None = None, depths: set[int] | None = None) -> Tensor:
    """(1, C, H, W): upright, with what is transparent on white, and of an animation the first frame.

    A picture that is stored with 16 bits uses `bits` of them, or else as few as it fits. That is added to `depths`.
    """
    picture, is_deep = _loaded(content, name)
    if picture.mode == "F" or picture.mode.startswith("I"):
        # Pillow's own conversion cuts everything above 255 to white.
        values = np.asarray(picture, dtype=np.float64)
        if picture.mode != "F":
            values /= 2 ** _bits_in_use(values.max(), name, bits, depths) - 1
        if not (values.min() >= 0 and values.max() <= 1):
            raise InputError(f"{name} has pixels of an unknown range. Save it with 8 or 16 bits.")
        return torch.from_numpy(np.rint(255 * values).astype(np.uint8))[None, None]
    if is_deep:
        high, low = np.array(picture), np.asarray(_loaded(content, name, low_bytes=True)[0])
        colours = 256 * high[..., :3].astype(np.uint16) + low[..., :3]
        high[..., :3] = (colours << 16 - _bits_in_use(colours.max(), name, bits, depths)) >> 8
        picture = Image.fromarray(high)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    pixels = np.array(picture.convert("RGB")).transpose(2, 0, 1)
    is_grey = (pixels[0] == pixels[1]).all() and (pixels[0] == pixels[2]).all()
    return torch.from_numpy(np.ascontiguousarray(pixels[:1] if is_grey else pixels))[None]


def decode_idx(content: bytes, name: str) -> Tensor:
    """Labels (N,) or images (N, C, H, W)."""
    dimensions = content[3] if len(content) > 3 else 0
    start = 4 + 4 * dimensions
    if content[:3] != b"\0\0\x08" or dimensions not in (1, 3, 4) or len(content) < start:
        raise InputError(f"{name} is not an IDX file of labels or images in unsigned bytes.")
    shape = struct.unpack(f">{dimensions}I", content[4:start])
    if not 0 < math.prod(shape) == len(content) - start or shape[3:] not in ((), (1,), (3,)):
        raise InputError(
            f"{name} announces the shape {shape} and holds {len(content) - start:,} values. Is it whole, and images?"
        )
    values = torch.tensor(np.frombuffer(content, np.uint8, offset=start).reshape(shape))
    return values if dimensions == 1 else values.view(*shape[:3], -1).permute(0, 3, 1, 2).contiguous()


def decode_cifar(content: bytes, name: str, label_bytes: int) -> tuple[Tensor, Tensor]:
    """(images, labels)"""
    record = label_bytes + math.prod(_CIFAR_SHAPE)
    if not content or len(content) % record:
        raise InputError(f"{name} is not a whole number of CIFAR records of {record:,} bytes. Is it whole?")
    records = torch.tensor(np.frombuffer(content, np.uint8).reshape(-1, record))
    return records[:, label_bytes:].reshape(-1, *_CIFAR_SHAPE).contiguous(), records[:, label_bytes - 1]


def resized(pixels: Tensor, size: tuple[int, int]) -> Tensor:
    """Average pooling where `size` divides the images' own, and otherwise antialiased bilinear scaling."""
    height, width = pixels.shape[2:]
    if (height, width) == size:
        return pixels

    def scaled(values: Tensor) -> Tensor:
        if height % size[0] or width % size[1]:
            return functional.interpolate(values, size, mode="bilinear", antialias=True)
        return functional.avg_pool2d(values, (height // size[0], width // size[1]))

    return torch.cat([scaled(some.float()).round().clamp(0, 255).byte() for some in pixels.split(_IMAGES_AT_ONCE)])


def with_channels(pixels: Tensor, channels: int) -> Tensor:
    if pixels.shape[1] == channels:
        return pixels
    if channels == 3:
        return pixels.expand(-1, 3, -1, -1)
    return (pixels * torch.tensor(_LUMA).view(3, 1, 1)).sum(1, keepdim=True).round().byte()
