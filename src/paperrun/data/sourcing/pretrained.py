"""Finds pretrained models, and remembers which revision of each a run used."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from paperrun.common.errors import InputError, first_line
from paperrun.common.files import file_digest, value_digest, writing_to
from paperrun.data.sourcing.withholding import WouldDownload, downloads_are_withheld

log = logging.getLogger(__name__)

HUB_TIMEOUT_SECONDS = 8
# Of the names of the random models that are made on the spot, and need no download.
TINY_PREFIX = "tiny-random-"
OPEN_CLIP_WEIGHTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")
_LOG_IN = "log in with `hf auth login` or set HF_TOKEN"
_SMALL_FILES = (".json", ".txt", ".model", ".jinja", ".tiktoken")
# Without one of these, a loader fails or, worse, falls back on defaults.
_ESSENTIAL = re.compile(
    r"((open_clip_|generation_|(pre)?processor_)?config|.*\.index|special_tokens_map|added_tokens)\.json"
    r"|(tokenizer|vocab|merges|chat_template).*|.*\.(model|tiktoken|safetensors|bin)"
)

_pinned: dict[str, str] = {}
_used: dict[str, str] = {}
_folders: dict[str, Path] = {}


@contextmanager
def recording(pinned: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Load the `pinned` revisions, and fill the yielded dict with the revision of every model located."""
    _pinned.update(pinned)
    _used.clear()
    _folders.clear()
    try:
        yield _used
    finally:
        _pinned.clear()


def revisions_used() -> dict[str, str]:
    return dict(_used)


def revision(name: str) -> str:
    """The commit of a Hub model, or a digest of the files of a local one.

    Downloads the model if need be, so that one which cannot be had stops a run before it trains.
    """
    if name.startswith(TINY_PREFIX):
        return name
    locate(name)
    return _used[name]


def locate(name: str) -> Path:
    """The folder of model `name`: a local one, or a Hub snapshot, downloaded if need be."""
    if name not in _folders:
        folder = Path(name).expanduser()
        if folder.is_dir():
            files = _needed([file.name for file in folder.iterdir() if file.is_file()])
            _used[name] = "sha256:" + value_digest({file: file_digest(folder / file) for file in files})[:16]
        elif name.startswith(("/", ".", "~")):
            raise InputError(f"The model folder {folder} does not exist. Give a folder or a Hub name.")
        else:
            folder = _from_hub(name, _pinned.get(name))
            _used[name] = folder.name
        _folders[name] = folder
    return _folders[name]


def _needed(files: list[str]) -> list[str]:
    """Configs, tokenizer and one copy of the weights; repositories often hold five."""
    files = [file for file in files if "/" not in file]
    weights = [file for file in files if file.endswith(".safetensors")]
    weights = weights or [file for file in files if file.startswith(("pytorch_model", OPEN_CLIP_WEIGHTS[1]))]
    return sorted({*weights, *(file for file in files if file.endswith(_SMALL_FILES))})


def _from_hub(name: str, commit: str | None) -> Path:
    from huggingface_hub import HfApi, constants
    from huggingface_hub.errors import GatedRepoError, HfHubHTTPError

    if downloads_are_withheld():
        if folder := _cached(name, commit):
            return folder
        raise WouldDownload(f"the model {name}", _download_size(name, commit))
    try:
        listing = HfApi().model_info(name, revision=commit, timeout=HUB_TIMEOUT_SECONDS)
        files = _needed([file.rfilename for file in listing.siblings or []])
        if _cached(name, listing.sha) is None:
            log.info("Downloading the model %s", name)
        with writing_to(Path(constants.HF_HUB_CACHE)):
            return _download(name, commit, files)
    # The client's errors share no base class, and differ between its HTTP back ends.
    except Exception as error:
        if folder := _cached(name, commit):
            return folder
        if isinstance(error, GatedRepoError):
            raise InputError(
                f"The model {name} is gated. Ask for access at {constants.ENDPOINT}/{name}, and once it is granted, "
                f"{_LOG_IN}. Or give another model, or a local folder."
            ) from error
        # The Hub says 401 both of a private repository and of one that does not exist.
        is_unknown = isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 404)
        reason = f"the Hub has no such public model. If it is private, {_LOG_IN}." if is_unknown else first_line(error)
        raise InputError(
            f"The model {name} is not in the cache and cannot be downloaded: {reason}\n"
            f"Check the name, give a local folder in its place, or run `paperrun fetch {name}` on a machine "
            "with internet access and the same HF_HOME. scale=smoke needs no model."
        ) from error


def _download_size(name: str, commit: str | None) -> int | None:
    from huggingface_hub import HfApi

    try:
        listing = HfApi().model_info(name, revision=commit, timeout=HUB_TIMEOUT_SECONDS, files_metadata=True)
    except Exception:
        return None
    sizes = {file.rfilename: file.size or 0 for file in listing.siblings or []}
    return sum(sizes[file] for file in _needed(list(sizes))) or None


def _download(name: str, commit: str | None, files: list[str]) -> Path:
    """The snapshot that holds `files`. Unlike `snapshot_download`, this needs no tree API, which mirrors can lack."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    folder = None
    # The weights come last, since `_cached` takes them as the sign of a whole download.
    for file in sorted(files, key=lambda file: not file.endswith(_SMALL_FILES)):
        try:
            # Asking by branch records its commit for use offline; the other files then come from that same commit.
            folder = Path(hf_hub_download(name, file, revision=folder.name if folder else commit)).parent
        except EntryNotFoundError as error:
            # Mirrors list side files, such as training logs, that they do not serve.
            if _ESSENTIAL.fullmatch(file):
                raise InputError(f"{file}: {first_line(error.__cause__ or error)}") from error
    if folder is None:
        raise InputError("its repository has no config or weights.")
    return folder


def _cached(name: str, commit: str | None) -> Path | None:
    """The cached snapshot, if all its weights have arrived."""
    from huggingface_hub import try_to_load_from_cache

    try:
        found = [
            try_to_load_from_cache(name, file, revision=commit) for file in ("config.json", "open_clip_config.json")
        ]
    except ValueError:
        return None
    if not (configs := [path for path in found if isinstance(path, str)]):
        return None
    folder = Path(configs[0]).parent
    for weights in ("model.safetensors", "pytorch_model.bin", *OPEN_CLIP_WEIGHTS):
        index = folder / f"{weights}.index.json"
        shards = json.loads(index.read_text())["weight_map"].values() if index.exists() else [weights]
        if all((folder / shard).exists() for shard in shards):
            return folder
    return None
