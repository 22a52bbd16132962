"""Graph datamodules from their real configs, and tiny files in the real layouts."""

import functools
import re
from pathlib import Path

import yaml

from paperrun.configs.catalog import Catalog
from paperrun.data.splitting.holdout import Holdout
from paperrun.runner.config.derive import assign
from paperrun.runner.config.targets import instantiate

catalog = functools.cache(Catalog)


def load(name, stage="fit", **options):
    """At the quick scale. A double underscore in an option is a dot. `write_tu`'s copies count as separate."""
    holdout = options.pop("holdout", Holdout("independent" if name == "tu_folder" else None))
    text = re.sub(r"\$\{by_scale:.*?,(.*?),.*?\}", r"\1", yaml.safe_dump(catalog().read("data", name)))
    section = yaml.safe_load(text)
    del section["defaults"]
    for key, value in options.items():
        assign(section, key.replace("__", "."), value)
    data = instantiate({"data": section}, "data")
    data.holdout_rules = holdout
    data.load(stage)
    return data


def write(folder, **files):
    """`edges_csv="..."` becomes edges.csv."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        Path(folder, ".".join(name.rsplit("_", 1))).write_text(text, encoding="utf-8")
    return str(folder)


def write_tu(folder, labels=(1, -1) * 6, elements=(0, 1, 2), **changes):
    """Paths of three nodes, one for each label."""
    starts = range(1, 3 * len(labels), 3)
    files = {
        "T_A_txt": "".join(f"{s}, {s + 1}\n{s + 1}, {s}\n{s + 1}, {s + 2}\n{s + 2}, {s + 1}\n" for s in starts),
        "T_graph_indicator_txt": "".join(f"{g + 1}\n" * 3 for g in range(len(labels))),
        "T_graph_labels_txt": "".join(f"{label}\n" for label in labels),
        "T_node_labels_txt": "".join(f"{element}\n" for element in elements) * len(labels),
    }
    return write(folder, **{name: text for name, text in (files | changes).items() if text is not None})


def write_smiles(path="molecules.csv", count=40):
    """Chains of growing length. Every fourth ends in chlorine and is active."""
    rows = [f"{'C' * (n + 1)}{'O' if n % 4 else 'Cl'},{int(n % 4 == 0)}" for n in range(count)]
    Path(path).write_text("\n".join(["smiles,label", *rows]) + "\n")
    return path
