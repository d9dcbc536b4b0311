"""Writing files so that a crash leaves the old content or the new, and reading arrays that may be anything."""

import csv
import io
import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
"""What reading a damaged archive raises."""
MAX_HEADER_BYTES = 2**16
"""Of an .npy file. NumPy has a lower limit, but first reads as much as the header claims to have."""


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` when the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)


def write_csv(path: Path, lines: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    with atomic_write(path) as file:
        file.write(text.getvalue().encode())


def unpacked_size(archive: zipfile.ZipFile) -> int:
    """The most bytes that reading all entries gives. Of bzip2 and LZMA, zipfile unpacks more than an entry states."""
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in archive.infolist()):
        raise zipfile.BadZipFile("an entry is neither stored nor deflated")
    return sum(entry.file_size for entry in archive.infolist())


def read_arrays(path: Path, max_bytes: int) -> dict[str, np.ndarray]:
    """The arrays of an .npz file. Nothing is unpickled, and no more than `max_bytes` are unpacked."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            if unpacked_size(archive) <= max_bytes:
                return {each.filename.removesuffix(".npy"): _read_array(archive, each) for each in archive.infolist()}
        except (*ZIP_ERRORS, OSError, OverflowError, SyntaxError, TokenError, TypeError):
            raise ValueError(f"{path} is damaged, or is no .npz file of plain arrays") from None
    raise ValueError(f"{path} unpacks to more than the limit of {max_bytes:,} bytes")


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(entry) as file:
        header = io.BytesIO(file.read(MAX_HEADER_BYTES))
        read_header = npy.read_array_header_1_0 if npy.read_magic(header) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(header)
        if not 0 <= math.prod(shape) * max(dtype.itemsize, 1) <= entry.file_size:  # NumPy allocates before it reads.
            raise ValueError("the header claims more than the entry holds")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
