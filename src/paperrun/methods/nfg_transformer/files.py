"""Games from a user's files."""

from pathlib import Path

import torch
from numpy.typing import NDArray

from paperrun.common.errors import InputError
from paperrun.data.tables import InputFile, ReadOptions, find_files
from paperrun.data.tables.arrays import read_arrays
from paperrun.data.tables.encodings import read_lines
from paperrun.data.tables.files import FORMATS
from paperrun.methods.nfg_transformer.gambit import parse_nfg
from paperrun.methods.nfg_transformer.game import MOST_PLAYERS, Game
from paperrun.methods.nfg_transformer.win_rates import PAIR_COLUMNS, read_table_game, table_game

_SUFFIXES = (".nfg", ".npy", ".npz", ".txt", *(suffix for suffix, kind in FORMATS.items() if kind != "text"))
# Squares of payoffs must stay finite.
_LARGEST_PAYOFF = 1e150


def _arrays(file: InputFile) -> dict[str, NDArray]:
    return {f"#{key}" if key else "": array for key, array in read_arrays(file).items()}


def _games_in(array: NDArray, name: str, stacked: bool | None) -> list[Game]:
    if array.dtype.kind not in "biuf" or not array.size:
        raise InputError(f"{name} is not an array of real numbers: it has {array.size} of type {array.dtype}.")
    payoffs = torch.from_numpy(array.astype(float))
    shape = array.shape
    if array.ndim == 2 and shape[0] == shape[1]:
        return [table_game(name, payoffs)]
    is_one = 2 <= array.ndim - 1 <= MOST_PLAYERS and shape[0] == array.ndim - 1 and stacked is not True
    is_stack = 2 <= array.ndim - 2 <= MOST_PLAYERS and shape[1] == array.ndim - 2 and stacked is not False
    if is_one and is_stack:
        raise InputError(
            f"{name} is {shape}: one game of {shape[0]} players, or {shape[0]} games of {shape[1]}. "
            "Set data.stacked=false or true."
        )
    if not is_one and not is_stack:
        setting = "" if stacked is None else f" data.stacked={str(stacked).lower()} is set."
        raise InputError(
            f"{name} is {shape}. A game of N players is (N, T_1, ..., T_N), a stack of them has one more axis in "
            f"front, and a table is square.{setting}"
        )
    if is_one:
        return [Game.numbered(name, payoffs)]
    return [Game.numbered(f"{name}#{number}", game) for number, game in enumerate(payoffs)]


def _read(file: InputFile, name: str, stacked: bool | None, columns: tuple[str, ...]) -> list[Game]:
    if file.suffix == ".nfg":
        return [parse_nfg("".join(read_lines(file)), name, file.name)]
    if file.suffix in (".npy", ".npz"):
        return [game for key, array in _arrays(file).items() for game in _games_in(array, name + key, stacked)]
    return [read_table_game(file, name, columns)]


def read_games(
    path: str | Path,
    options: ReadOptions | None = None,
    stacked: bool | None = None,
    columns: tuple[str, ...] = PAIR_COLUMNS,
) -> list[Game]:
    """From a file, glob, folder or archive. A game is named by its file's path below the folder that holds them all."""
    files = find_files(path, options or ReadOptions(), _SUFFIXES)
    root = next(folder for folder in Path(files[0].name).parents if all(folder in Path(f.name).parents for f in files))
    games = [game for file in files for game in _read(file, str(Path(file.name).relative_to(root)), stacked, columns)]
    if not games:
        raise InputError(f"{path} holds no arrays.")
    for game in games:
        if game.payoffs.isnan().all():
            raise InputError(f"{root / game.name} has no payoffs: all are missing.")
        if (game.payoffs.abs() > _LARGEST_PAYOFF).any():
            raise InputError(f"{root / game.name} has a payoff that is infinite or beyond {_LARGEST_PAYOFF:g}.")
    return games
