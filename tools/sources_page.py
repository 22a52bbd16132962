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

Given a command's words, `fetch` gets the data of all its jobs and every model that their configs name, and loads
none of them. The command then runs with no network, given the same `PAPERRUN_CACHE`, `HF_HOME` and
`MINARI_DATASETS_PATH`. A data set that is named alone is fetched as `scale=paper` needs it. For `proof_pile_2` that is
every shard. A datamodule of your own that needs more than its `source` can download it in a method `prefetch`, which
returns a list of where it put things.

A download shows its progress on a terminal. It is tried five times, and beyond that for as long as it gets further.
It goes on where it broke off, in a later command too, if the server allows it and the file has not changed. Until it
is whole it lies in the cache's `incoming/`. Where the table has a second host for a file, that is tried next. For a
gated model, ask for access on its page, and then run `hf auth login` or set `HF_TOKEN`.

Downloads of data are tested on loopback only. `make check-sources` asks each real address and Hub name if it is there.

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
