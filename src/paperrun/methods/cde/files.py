"""Experience from HDF5 and .npz files in D4RL's layout, and from Minari."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperrun.common.errors import InputError, first_line
from paperrun.data.sourcing.withholding import before_download
from paperrun.data.splitting.holdout import TRAIN, Holdout
from paperrun.data.splitting.stated import splits_of_names
from paperrun.data.tables import InputFile, ReadOptions, find_files
from paperrun.data.tables.arrays import read_arrays
from paperrun.methods.cde.simulators import flat_observation, import_environments
from paperrun.methods.cde.transitions import Stream, joined
from paperrun.options import require_extra

_SUFFIXES = (".hdf5", ".h5", ".npz", ".npy")
_REQUIRED = ("observations", "actions", "rewards", "terminals", "timeouts")
_KNOWN = (*_REQUIRED, "next_observations")
_OTHER_NAMES = {"terminations": "terminals", "truncations": "timeouts", "": "observations"}


def _standard(name: str) -> str:
    return _OTHER_NAMES.get(name.lower(), name.lower())


def _checked(where: str, name: str, array: NDArray) -> NDArray:
    if array.dtype.kind not in "biuf" or not array.ndim or not array.size:
        raise InputError(
            f"{where}: {name} is not rows of numbers. It has the shape {array.shape} and type {array.dtype}."
        )
    if name == "actions" and array.dtype.kind != "f":
        raise InputError(f"{where}: actions are of type {array.dtype}. These methods take continuous actions only.")
    is_column = name in ("rewards", "terminals", "timeouts")
    if array.ndim > 2 or (is_column and array.size != len(array)):
        raise InputError(
            f"{where}: {name} has the shape {array.shape}. It needs one {'number' if is_column else 'vector'} a row."
        )
    with np.errstate(over="ignore"):
        rows = array.reshape(len(array), -1).astype(np.float32)
    is_flag = name in ("terminals", "timeouts")
    is_good = (np.isin(rows, (0, 1)) if is_flag else np.isfinite(rows)).all(1)
    if not is_good.all():
        raise InputError(f"{where}: {name}[{is_good.argmin()}] is not {'0 or 1' if is_flag else 'finite'}.")
    if is_flag:
        return rows[:, 0] > 0
    return rows[:, 0] if is_column else rows


def _arrays(file: InputFile, required: tuple[str, ...], known: tuple[str, ...]) -> dict[str, NDArray]:
    found = {_standard(name): array for name, array in read_arrays(file, lambda name: _standard(name) in known).items()}
    if missing := [name for name in required if name not in found]:
        message = f"{file.name} has no {' or '.join(missing)}."
        if missing[-1] in ("terminals", "timeouts"):
            message += (
                " A single array of dones will not do: terminals end the return, and timeouts only its record. "
                "If one of them never happens, save zeros for it."
            )
        raise InputError(message)
    return {name: _checked(file.name, name, array) for name, array in found.items()}


def _stream(where: str, arrays: dict[str, NDArray]) -> Stream:
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = ", ".join(f"{len(array):,} {name}" for name, array in arrays.items())
        raise InputError(f"{where} has {lengths}. Each needs one row for every step.")
    if arrays.get("next_observations", arrays["observations"]).shape != arrays["observations"].shape:
        raise InputError(f"{where}: next_observations and observations differ in shape.")
    return Stream(**arrays)


def _joined_files(files: Sequence[InputFile]) -> Stream:
    return joined([_stream(file.name, _arrays(file, _REQUIRED, _KNOWN)) for file in files])


def read_stream(path: str | Path, options: ReadOptions) -> Stream:
    return _joined_files(find_files(path, options, _SUFFIXES))


def read_split_streams(path: str | Path, options: ReadOptions, holdout: Holdout) -> tuple[Stream, Stream | None]:
    """What to train on, and the files named as test files, or else as validation files, if there are any."""
    files = find_files(path, options, _SUFFIXES)
    splits = np.maximum(splits_of_names([file.name for file in files], holdout), TRAIN)

    def stream_of(split: int) -> Stream:
        return _joined_files([files[at] for at in np.flatnonzero(splits == split)])

    if splits.max() == TRAIN:
        return stream_of(TRAIN), None
    training, held_out = stream_of(TRAIN), stream_of(splits.max())
    if (training.observations.shape[1], training.actions.shape[1]) != (
        held_out.observations.shape[1],
        held_out.actions.shape[1],
    ):
        raise InputError(f"The files in {path} differ in their observations' or actions' size.")
    return training, held_out


def read_observations(path: str | Path, options: ReadOptions) -> NDArray:
    only = ("observations",)
    parts = [_arrays(file, only, only)["observations"] for file in find_files(path, options, _SUFFIXES)]
    if len({part.shape[1] for part in parts}) > 1:
        raise InputError(f"The files in {path} differ in their observations' size.")
    return np.concatenate(parts)


def _foreign_code(metadata: dict[str, Any], packages: Sequence[str]) -> Iterator[str]:
    """What the data set's environments would import and call, besides `packages` and Gymnasium's own environments."""
    entry_points = (str(spec.entry_point) for spec in import_environments().registry.values())
    stock = {name for name in entry_points if name.startswith(("gymnasium.envs.", "gymnasium_robotics.envs."))}
    for spec in (json.loads(metadata[key]) for key in ("env_spec", "eval_env_spec") if metadata.get(key)):
        # No wrapper is harmless by its origin: one of Gymnasium's writes videos to a folder that the spec names.
        names = [wrapper["entry_point"] for wrapper in spec.get("additional_wrappers", [])]
        names += [spec["entry_point"]] if spec["entry_point"] not in stock else []
        yield from (name for name in names if _package_of(name) not in packages)


def _package_of(entry_point: str) -> str:
    return entry_point.partition(":")[0].partition(".")[0]


def download_minari(dataset_id: str) -> Path:
    require_extra("rl", "minari", "A Minari data set")
    import minari
    from minari.storage import get_dataset_path

    try:
        folder = get_dataset_path(dataset_id) / "data"
        # A download that broke off leaves the small file of metadata alone.
        if not any(file.name != "metadata.json" for file in folder.glob("*")):
            before_download(f"the Minari data set {dataset_id}")
            minari.download_dataset(dataset_id, force_download=folder.parent.exists())
    except Exception as error:
        raise InputError(
            f"The Minari data set {dataset_id} cannot be downloaded: {first_line(error)}\n"
            f"Run `paperrun fetch minari data.id={dataset_id}` where there is internet, with the same "
            "MINARI_DATASETS_PATH. data=maze_umaze needs no download."
        ) from error
    return folder


def open_minari(dataset_id: str, packages: Sequence[str]) -> Any:
    folder = download_minari(dataset_id)
    import minari
    from minari.dataset.minari_storage import MinariStorage

    try:
        # Before it is loaded, which can already make the environment.
        foreign = sorted(set(_foreign_code(MinariStorage.read_raw_metadata(folder), packages)))
        if not foreign:
            return minari.load_dataset(dataset_id)
    except Exception as error:
        raise InputError(f"The Minari data set {dataset_id} cannot be opened: {first_line(error)}") from error
    needed = ",".join(sorted({*packages, *map(_package_of, foreign)}))
    raise InputError(
        f"The Minari data set {dataset_id} would run {', '.join(foreign)}. "
        f"If you trust it, add 'data.env_packages=[{needed}]'."
    )


def minari_stream(dataset: Any) -> Stream:
    streams = []
    for episode in dataset.iterate_episodes():
        where = f"{dataset.id}, episode {episode.id}"
        observations = flat_observation(episode.observations)
        arrays = {"observations": observations[:-1], "next_observations": observations[1:], "actions": episode.actions}
        arrays |= {"rewards": episode.rewards, "terminals": episode.terminations, "timeouts": episode.truncations}
        streams.append(
            _stream(where, {name: _checked(where, name, np.asarray(array)) for name, array in arrays.items()})
        )
    return joined(streams)
