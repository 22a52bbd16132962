"""COCO's JSON for instances, read and written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pycocotools import mask as run_lengths
from pydantic import BaseModel, Field, ValidationError

from paperrun.common.errors import InputError
from paperrun.data.tables import InputFile
from paperrun.data.tables.json_records import read_document
from paperrun.methods.zip.scenes import Instance, Scene

# pycocotools trusts its input: it walks every pixel along a polygon, and writes a code's runs into the mask.
_Side = Annotated[int, Field(gt=0, le=2**15)]
_Coordinate = Annotated[float, Field(ge=-(2**16), le=2**16)]


class _Image(BaseModel):
    id: int
    file_name: str
    height: _Side
    width: _Side


class _Category(BaseModel):
    id: int
    name: str


class _Code(BaseModel):
    size: tuple[int, int]
    counts: str | list[int]


class _Annotation(BaseModel):
    image_id: int
    category_id: int
    segmentation: Annotated[list[list[_Coordinate]], Field(min_length=1)] | _Code
    bbox: tuple[_Coordinate, _Coordinate, _Coordinate, _Coordinate] | None = None
    iscrowd: bool = False


class _Document(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


@dataclass
class Annotations:
    # {id: name}, in the order of the ids.
    categories: dict[int, str]
    # In the order of their ids.
    images: list[_Image]
    instances: dict[int, list[Instance]]


def _runs_in(text: str) -> list[int]:
    """Five bits a character, a bit for "more", and from the fourth run on the difference to the run before last."""
    runs: list[int] = []
    value = shift = 0
    for bits in (ord(character) - 48 for character in text):
        if not 0 <= bits < 64 or shift > 30:
            return []
        value |= (bits & 31) << shift
        shift += 5
        if not bits & 32:
            if bits & 16:
                value -= 1 << shift
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = shift = 0
    return [] if shift else runs


def _code(shape: list[list[float]] | _Code, image: _Image) -> dict[str, Any]:
    size = [image.height, image.width]
    if isinstance(shape, list):
        if any(len(polygon) % 2 for polygon in shape):
            raise ValueError("a polygon has an odd number of coordinates")
        # Fewer than three corners cover nothing, and two would be taken for a box.
        polygons = [polygon for polygon in shape if len(polygon) >= 6] or [[0.0] * 6]
        return run_lengths.merge(run_lengths.frPyObjects(polygons, *size))
    runs = _runs_in(shape.counts) if isinstance(shape.counts, str) else shape.counts
    if list(shape.size) != size or sum(runs) != image.height * image.width or min(runs) < 0:
        raise ValueError(f"its run lengths do not fill the image's {image.height} x {image.width} pixels")
    return run_lengths.frPyObjects({"size": size, "counts": runs}, *size)


def read_annotations(file: InputFile) -> Annotations:
    try:
        document = _Document.model_validate(read_document(file))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"][:3])) or "the whole"
        raise InputError(f"{file.name} is not a COCO instances file: {where}: {problem['msg']}.") from error
    images = {image.id: image for image in document.images}
    categories = dict(sorted((category.id, category.name) for category in document.categories))
    if len({image.file_name for image in images.values()}) < len(document.images):
        raise InputError(f"{file.name} lists an image's id or file_name twice.")
    if len(set(categories.values())) < len(document.categories):
        raise InputError(f"{file.name} lists a category's id or name twice.")
    labels = {category_id: at for at, category_id in enumerate(categories)}
    instances: dict[int, list[Instance]] = {image_id: [] for image_id in images}
    for at, annotation in enumerate(document.annotations):
        try:
            if annotation.image_id not in images or annotation.category_id not in labels:
                raise ValueError(f"image {annotation.image_id} or category {annotation.category_id} is not listed")
            code = _code(annotation.segmentation, images[annotation.image_id])
        except ValueError as error:
            raise InputError(f"{file.name}, annotations.{at}: {error}.") from error
        box = list(annotation.bbox or run_lengths.toBbox(code).tolist())
        stored = code | {"counts": code["counts"].decode()}
        instances[annotation.image_id].append(
            Instance(labels[annotation.category_id], stored, box, is_crowd=annotation.iscrowd)
        )
    return Annotations(categories, [images[image_id] for image_id in sorted(images)], instances)


def as_results(
    scenes: Sequence[Scene], found: Sequence[Sequence[Instance]], ids: Sequence[int]
) -> list[dict[str, Any]]:
    """The list that `COCO.loadRes` takes. `ids` are those of the categories."""
    pairs = [(scene, instance) for scene, some in zip(scenes, found, strict=True) for instance in some]
    return [
        {
            "id": number,
            "image_id": scene.id,
            "category_id": ids[instance.label],
            "segmentation": dict(instance.segmentation),
        }
        | {"bbox": instance.box, "area": instance.area, "score": instance.score, "iscrowd": int(instance.is_crowd)}
        for number, (scene, instance) in enumerate(pairs, 1)
    ]


def as_instances(
    scenes: Sequence[Scene],
    sizes: Sequence[Sequence[int]],
    found: Sequence[Sequence[Instance]],
    categories: dict[int, str],
) -> dict[str, Any]:
    """A whole annotation file."""
    return {
        "info": {"description": "Predicted by a model"},
        "images": [
            {"id": scene.id, "file_name": scene.name, "height": height, "width": width}
            for scene, (height, width) in zip(scenes, sizes, strict=True)
        ],
        "categories": [{"id": category_id, "name": name} for category_id, name in categories.items()],
        "annotations": as_results(scenes, found, list(categories)),
    }
