"""Which of an ImageNet classifier's labels stand for a class name."""

from collections.abc import Mapping

_VEHICLES = {
    "bicycle": [444, 671],
    "car": [436, 468, 511, 609, 627, 656, 661, 751, 817],
    "motorcycle": [665, 670],
    "airplane": [404, 895],
    "bus": [654, 779, 874],
    "train": [466, 547, 565, 705, 820, 829],
    "truck": [555, 569, 675, 717, 864, 867],
    "boat": [472, 484, 510, 554, 576, 625, 628, 724, 780, 814, 871, 914],
}
_ANIMALS = {
    "bird": [*range(7, 25), *range(80, 101), *range(127, 147)],
    "cat": [*range(281, 286)],
    "dog": [*range(151, 269)],
    "horse": [339],
    "sheep": [348, 349],
    "cow": [345, 346],
    "elephant": [101, 385, 386],
    "bear": [294, 295, 296, 297],
}
_THINGS = {
    "bench": [703],
    "handbag": [748],
    "tie": [457, 906],
    "skis": [795],
    "sports ball": [429, 430, 574, 722, 768, 805, 852, 890],
    "kite": [],  # ImageNet's is the bird.
    "tennis racket": [752],
    "bottle": [440, 720, 737, 898, 907],
    "wine glass": [572, 966],
    "cup": [504, 968],
    "knife": [499],
    "spoon": [618, 910],
    "bowl": [659, 809],
    "apple": [948],
    "sandwich": [933],
    "chair": [423, 559, 765],
    "couch": [831],
    "potted plant": [738],
    "bed": [564, 750],
    "toilet": [861],
    "tv": [664, 851],
    "laptop": [620, 681],
    "keyboard": [508],
    "oven": [766, 827],
    "sink": [896],
    "book": [917, 921],
    "clock": [409, 530, 892],
    "cell phone": [487],
    "hair drier": [589],
}
# COCO's names that no label spells, or that stand for several, as positions among the 1,000 labels.
_GROUPS = _VEHICLES | _ANIMALS | _THINGS


def labels_for(name: str, labels: Mapping[int, str]) -> list[int]:
    """A label lists its synonyms between commas. [] if none fits."""
    name = name.lower().replace("_", " ")
    if len(labels) == 1000 and labels[0].startswith("tench") and name in _GROUPS:
        return _GROUPS[name]
    return [number for number, label in labels.items() if name in map(str.strip, label.lower().split(","))]
