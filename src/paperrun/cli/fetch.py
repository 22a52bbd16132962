"""`paperrun fetch`: fills the caches ahead of time, for compute nodes without internet."""

from collections.abc import Sequence

from paperrun.common.errors import InputError
from paperrun.data.sourcing import pretrained
from paperrun.data.sourcing.sources import Source
from paperrun.runner.config.catalog import Catalog


def fetch(names: Sequence[str], catalog: Catalog) -> int:
    """A name with a slash is a Hugging Face model; any other is a data config."""
    if not names:
        raise InputError("Say what to fetch, as in: paperrun fetch wikitext distilbert/distilgpt2")
    for name in names:
        if "/" not in name:
            catalog.require("data", name)
    for name in names:
        if "/" in name:
            print(f"{name}: {pretrained.locate(name)}")
        elif source := catalog.read("data", name).get("source"):
            # A config that draws on several data sets has them by name.
            for one_set in [source] if "parts" in source else source.values():
                print(f"{name}: {Source.model_validate(one_set).locate().folder}")
        else:
            print(f"{name}: nothing to download")
    return 0
