"""Writes a stack of frames into an `.npz` file, one at a time."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@contextmanager
def npz_stream(
    path: Path, key: str, shape: tuple[int, ...], dtype: type
) -> Iterator[Callable[[NDArray[Any]], object]]:
    """Yields a function to call once for each of the `shape[0]` frames."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(f"{key}.npy", "w", force_zip64=True) as file,
    ):
        np.lib.format.write_array_header_1_0(file, header)
        yield lambda frame: file.write(frame.astype(dtype).tobytes())
