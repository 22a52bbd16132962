"""Writes the page of data sets from their configs: python -m tools.sources_page PAGE"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from paperrun.common.files import write_text
from paperrun.configs.catalog import Catalog
from paperrun.report.rendering.markup import markdown_table
from paperrun.report.rendering.tables import Table

_INTRODUCTION = """# Data sets

`make docs` writes this page from the configs. paperrun ships none of this data: it finds or downloads it, as
[Running](running.md) describes. Where no licence is given, we know of none or could not confirm it, so check at
the source before you share the data or use it commercially. `paperrun list` also shows the synthetic sets.

## Downloads

```
paperrun fetch method=emo data=wikitext scale=paper
paperrun fetch experiment=cde/claim
paperrun fetch pdb_m distilbert/distilgpt2
```

Given a command's overrides, `fetch` downloads the data and pretrained models of all its jobs, without loading them.
The command can then run offline, with the same `PAPERRUN_CACHE`, `HF_HOME` and `MINARI_DATASETS_PATH`. Given only a
data set's name, `fetch` downloads all that `scale=paper` needs. For `proof_pile_2` that is every shard. If your own
datamodule needs more than its `source`, give it a `prefetch` method that downloads the rest and returns the paths.

A download is tried five times, and more often if each try makes progress. A broken download resumes, also in a later
command, if the server allows it and the file has not changed. Partial files are kept in the cache's `incoming/`. If
the table lists a second host for a file, that host is tried next. For a gated model, request access on its page, and
then run `hf auth login` or set `HF_TOKEN`.

Data downloads are tested only against a local server. `make check-sources` checks that each real address and Hub name
still exists.

## Sources"""


def _origins(node: Any) -> Iterator[str]:
    for key, value in node.items() if isinstance(node, dict) else ():
        if key == "hub" and value:
            yield f"Hugging Face: {value}"
        elif key == "mirrors":
            yield from (urlparse(mirror).netloc for mirror in value)
        elif key == "url" and value:
            address = urlparse(value)
            # On these hosts, the first two folders name the project.
            is_forge = "github" in address.netloc or "huggingface" in address.netloc
            project = address.path.split("/")[1 : 3 + value.count("/datasets/")] if is_forge else []
            yield "/".join([address.netloc, *project])
        else:
            yield from _origins(value)


def sources_page(catalog: Catalog) -> str:
    rows: dict[tuple[str, str, str], list[str]] = {}
    for name in catalog.names("data"):
        config = catalog.read("data", name)
        if credit := config["about"].get("credit"):
            rows.setdefault((config["kind"], "; ".join(dict.fromkeys(_origins(config))), credit), []).append(name)
    ordered = sorted(rows.items(), key=lambda row: (row[0][0], row[1]))
    cells = [[", ".join(names), *facts] for facts, names in ordered]
    table = Table("Data sets", ["data=", "kind", "downloaded from", "credit and licence"], cells)
    return f"{_INTRODUCTION}\n\n{markdown_table(table)}\n"


if __name__ == "__main__":
    write_text(Path(sys.argv[1]), sources_page(Catalog()))
