"""A corpus on the Hugging Face Hub that is too large to fetch before training starts."""

import functools
import json
import os
from pathlib import Path
from typing import Any

from paperrun.common.errors import InputError, first_line
from paperrun.common.files import value_digest, write_json
from paperrun.data.sourcing.cache import cache_root
from paperrun.data.sourcing.pretrained import HUB_TIMEOUT_SECONDS
from paperrun.data.sourcing.withholding import before_download


class HubCorpus:
    """`address` is owner/name/folder, and the folder has train/ and validation/ in it."""

    def __init__(self, address: str) -> None:
        self.address = address
        owner, self.name, self.folder = address.split("/", 2)
        self.repository = f"{owner}/{self.name}"

    def local_copy(self, split: str) -> Path | None:
        roots = filter(None, os.environ.get("PAPERRUN_DATA", "").split(os.pathsep))
        return next(
            filter(Path.is_dir, (Path(root, self.name, self.folder, split).expanduser() for root in roots)), None
        )

    def _out_of_reach(self, error: Exception) -> InputError:
        return InputError(
            f"{self.address} is not in PAPERRUN_DATA and cannot be downloaded: {first_line(error)}\n"
            f"Put its files into DIR/{self.name}/{self.folder}/train/ and validation/, and set PAPERRUN_DATA=DIR, "
            "or run `paperrun fetch` with this command's words where there is internet. "
            "data=generated_maths needs no download."
        )

    @functools.cached_property
    def listing(self) -> dict[str, Any]:
        """The latest one, which is kept for machines without internet."""
        from huggingface_hub import HfApi

        kept = cache_root() / "data" / f"listing-{value_digest(self.repository)[:16]}.json"
        try:
            found = HfApi().dataset_info(self.repository, timeout=HUB_TIMEOUT_SECONDS)
        # The client's errors share no base class.
        except Exception as error:
            if not kept.exists():
                raise self._out_of_reach(error) from error
            return json.loads(kept.read_text())
        listing = {"commit": found.sha, "files": sorted(entry.rfilename for entry in found.siblings or [])}
        write_json(kept, listing)
        return listing

    def files(self, split: str) -> list[str]:
        files = [file for file in self.listing["files"] if file.startswith(f"{self.folder}/{split}/")]
        if not files:
            raise InputError(f"{self.address} has no folder {split}.")
        return files

    def download(self, file: str) -> str:
        """Its path in Hugging Face's cache."""
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        commit = self.listing["commit"]
        if not try_to_load_from_cache(self.repository, file, revision=commit, repo_type="dataset"):
            before_download(f"shards of {self.address}")
        try:
            return hf_hub_download(self.repository, file, repo_type="dataset", revision=commit)
        except Exception as error:
            raise self._out_of_reach(error) from error

    def download_all(self) -> str:
        splits = [split for split in ("train", "validation") if not self.local_copy(split)]
        return f"{len([self.download(file) for split in splits for file in self.files(split)])} files of {self.address}"
