"""Named arrays from a user's NumPy and HDF5 files."""

import io
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperrun.common.errors import InputError, first_line
from paperrun.data.tables import InputFile
from paperrun.data.tables.compression import check_size
from paperrun.options import require_extra

_HDF5_MARK = b"\x89HDF"


def read_arrays(file: InputFile, is_wanted: Callable[[str], bool] = lambda name: True) -> dict[str, NDArray]:
    """An .npy file's one array has the name "". Of HDF5, the top level is read."""
    with file.open() as stream:
        content = io.BytesIO(stream.read())
    try:
        if content.getbuffer()[: len(_HDF5_MARK)] == _HDF5_MARK:
            return _from_hdf5(file, content, is_wanted)
        loaded = np.load(content, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"": loaded}
        expanded = sum(entry.file_size for entry in zipfile.ZipFile(content).infolist())
        check_size(file.name, expanded, file.stored_bytes, file.options)
        return {name: np.asarray(loaded[name]) for name in loaded if is_wanted(name)}
    except InputError:
        raise
    except (ValueError, MemoryError, OSError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{file.name} does not hold arrays of numbers: {first_line(error)}") from error


def _from_hdf5(file: InputFile, content: io.BytesIO, is_wanted: Callable[[str], bool]) -> dict[str, NDArray]:
    require_extra("rl", "h5py", f"Reading {file.name}")
    import h5py

    with h5py.File(content) as stored:
        # Links and external storage would read other files.
        local = [name for name in stored if isinstance(stored.get(name, getlink=True), h5py.HardLink)]
        found: dict[str, Any] = {name: stored[name] for name in local if is_wanted(name)}
        found = {name: array for name, array in found.items() if isinstance(array, h5py.Dataset)}
        if outside := [name for name, array in found.items() if array.external or array.is_virtual]:
            raise InputError(f"{file.name} keeps {outside[0]!r} in another file. Save it as one file.")
        check_size(file.name, sum(array.nbytes for array in found.values()), file.stored_bytes, file.options)
        return {name: np.asarray(array[()]) for name, array in found.items()}
