"""`paperrun clean`: what finished runs and the cache can do without. It deletes only when told to."""

import os
import shutil
import zipfile
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from paperrun.common import units
from paperrun.common.errors import InputError, PaperrunError, suggest
from paperrun.common.files import PARTIAL_SUFFIX, size_on_disk, writing_to
from paperrun.data.sourcing import cache
from paperrun.report.rendering import terminal
from paperrun.store.lock import exclusive
from paperrun.store.outputs import Ledger
from paperrun.store.run import RunDirectory
from paperrun.store.survey import Glance, survey

# {kind: what is lost with it}
_KINDS = {
    "resume": "the run can no longer be extended; from_run still starts from its best weights",
    "leftovers": "nothing: these are unfinished writes",
    "exports": "nothing: `paperrun export DIR` writes a whole model again",
    "processed": "time: it is computed again when needed",
    "downloads": "they are downloaded again when needed",
}
_ONLY_IF_ASKED = ("exports", "downloads")
_MOST_ROWS = 30


@dataclass
class _Spare:
    kind: str
    # The run or the cache.
    owner: Path
    paths: list[Path]

    def __post_init__(self) -> None:
        self.bytes = sum(map(size_on_disk, self.paths))


def clean(words: Sequence[str], arguments: Namespace) -> int:
    """The cache is every project's, so it is left alone when directories are named."""
    also = arguments.also.split(",") if arguments.also else []
    for kind in also:
        if kind not in _ONLY_IF_ASKED:
            raise InputError(f"--also {kind}: {suggest(kind, _ONLY_IF_ASKED)}")
    if words and "downloads" in also:
        raise InputError("Downloads are in the cache, which is cleaned only when no directory is given.")
    usual = [path for path in [Path("outputs")] if path.is_dir()]
    runs = survey([Path(word).expanduser() for word in words] or usual)
    inputs = _paths_in([*runs, *survey(usual)] if words else runs)
    spares = [spare for run in runs if run.status == "finished" for spare in _of_run(RunDirectory(run.dir), inputs)]
    if not words:
        spares += _of_cache(runs)
    spares = sorted((spare for spare in spares if spare.paths), key=lambda spare: -spare.bytes)
    chosen = [spare for spare in spares if spare.kind not in _ONLY_IF_ASKED or spare.kind in also]
    _show(spares, chosen)
    if not (chosen and arguments.yes and not arguments.dry_run):
        total = units.size(sum(spare.bytes for spare in chosen))
        print(f"Nothing was deleted. Add --yes to free {total}." if chosen else "There is nothing to free.")
        return 0
    freed, status = 0, 0
    for spare in chosen:
        try:
            freed += _delete(spare)
        except PaperrunError as error:
            print(f"Kept: {error}")
            status = 1
    print(f"Freed {units.size(freed)}. Results and best weights are untouched.")
    return status


def _paths_in(runs: Sequence[Glance]) -> set[str]:
    """Among them are the models and files that the runs read."""
    texts = {value for run in runs for value in run.config.values() if isinstance(value, str)}
    return {os.path.realpath(text) for text in texts if text.startswith("/")}


def _of_run(run: RunDirectory, inputs: set[str]) -> Iterator[_Spare]:
    """What lies behind a link is not the run's."""
    if run.checkpoints.is_symlink() or run.artifacts.is_symlink():
        return
    partials = [path for folder in (run.path, run.checkpoints) for path in folder.glob(f".*.[0-9]*{PARTIAL_SUFFIX}")]
    yield _Spare("leftovers", run.path, partials)
    if run.best_checkpoint.is_file() and not run.best_checkpoint.is_symlink():
        yield _Spare("resume", run.path, run.resume_files())
        model = run.artifacts / "model"
        files = sorted(model.glob("*")) + sorted(run.artifacts.glob("model.pt"))
        if not model.is_symlink() and inputs.isdisjoint(map(str, [model, *files])):
            written = Ledger(run.path, "outputs").digests
            yield _Spare("exports", run.path, [file for file in files if str(file.relative_to(run.path)) in written])


def _of_cache(runs: Sequence[Glance]) -> Iterator[_Spare]:
    """Replies of endpoints were paid for, and the DataFrames that runs were given are their only copies."""
    with cache.if_unused() as is_unused:
        if not is_unused or any(run.status.startswith(("running", "waiting")) for run in runs):
            print("The cache is left alone while runs are under way.")
            return
    yield _Spare("processed", cache.cache_root(), cache.processed_entries())
    yield _Spare("downloads", cache.cache_root(), cache.downloaded_entries())


def _show(spares: Sequence[_Spare], chosen: Sequence[_Spare]) -> None:
    if chosen:
        cut = f" (the largest {_MOST_ROWS} of {len(chosen)})" if len(chosen) > _MOST_ROWS else ""
        rows = [[str(spare.owner), spare.kind, units.size(spare.bytes)] for spare in chosen[:_MOST_ROWS]]
        terminal.show_table(f"Can be freed{cut}", ["from", "what", "size"], rows)
    rows = []
    for kind, loss in _KINDS.items():
        if of_kind := [spare for spare in spares if spare.kind == kind]:
            asking = "" if of_kind[0] in chosen else f"only with --also {kind}"
            rows.append([kind, units.size(sum(spare.bytes for spare in of_kind)), loss, asking])
    if rows:
        terminal.show_table("In all", ["what", "size", "what is lost", ""], rows)


def _delete(spare: _Spare) -> int:
    """The bytes freed."""
    if spare.kind in ("processed", "downloads"):
        with cache.if_unused() as is_unused:
            if not is_unused:
                raise PaperrunError("A run has begun to use the cache.")
            _remove(spare.paths, lambda path: path.with_name(f".{path.name}.0{PARTIAL_SUFFIX}"))
        return spare.bytes
    run = RunDirectory(spare.owner)
    with exclusive(run.path):
        if run.read_result().get("status") != "finished":
            raise PaperrunError(f"{run.path} has been taken up again.")
        if spare.kind != "leftovers" and not _is_intact(run.best_checkpoint):
            raise PaperrunError(f"{run.best_checkpoint} is damaged, so the run's other copies of its weights stay.")
        if spare.kind == "exports":
            ledger = Ledger(run.path, "outputs")
            if edited := [file for file in spare.paths if not ledger.is_ours(str(file.relative_to(run.path)))]:
                raise PaperrunError(f"{edited[0]} has been edited, so that export stays.")
        _remove(spare.paths)
        if spare.kind == "exports" and (model := run.artifacts / "model").is_dir() and not any(model.iterdir()):
            model.rmdir()
    return spare.bytes


def _remove(paths: Sequence[Path], hidden: Callable[[Path], Path] | None = None) -> None:
    """A cached folder is taken to be whole if it is there, so it is moved to its `hidden` name first."""
    for path in paths:
        with writing_to(path):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path.rename(hidden(path)) if hidden else path)
            else:
                path.unlink(missing_ok=True)


def _is_intact(checkpoint: Path) -> bool:
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except (OSError, zipfile.BadZipFile):
        return False
