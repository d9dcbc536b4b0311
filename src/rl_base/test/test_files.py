import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from rl_base.files import read_arrays
from rl_base.formats import check_version

ARRAYS = {"table": np.arange(60.0).reshape(20, 3).T, "text": np.array("größer"), "none": np.zeros((0, 3))}


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_come_back_and_damage_never_changes_them(tmp_path, save):
    save(path := tmp_path / "arrays.npz", **ARRAYS)
    np.testing.assert_equal(read_arrays(path, 10_000), ARRAYS)
    clean, random = path.read_bytes(), np.random.default_rng(0)
    for place in random.integers(len(clean), size=300):
        path.write_bytes(clean[:place] + random.bytes(1) + clean[place + 1 :])
        with suppress(ValueError):
            for name, array in read_arrays(path, 10_000).items():
                np.testing.assert_equal(array, ARRAYS[name])


@pytest.mark.parametrize("kind", ["<f8", "|V0", "|O"])
def test_a_header_that_claims_terabytes_is_refused(tmp_path, kind):
    with zipfile.ZipFile(path := tmp_path / "huge.npz", "w") as archive, archive.open("a.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": kind, "fortran_order": False, "shape": (10**6, 10**6)})
    with pytest.raises(ValueError, match="is damaged"):
        read_arrays(path, 10**15)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_an_entry_that_holds_more_than_it_states_is_refused_unread(tmp_path, method):
    with zipfile.ZipFile(path := tmp_path / "false.npz", "w", method) as archive:
        archive.writestr("a.npy", np.lib.format.magic(2, 0) + b"\xff" * 4 + bytes(10_000_000))  # A header of 4 GB.
        archive.getinfo("a.npy").file_size = 100_000
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="is damaged"):
            read_arrays(path, 1_000_000)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_the_limit_is_on_the_unpacked_size(tmp_path):
    np.savez_compressed(path := tmp_path / "zeros.npz", a=np.zeros(100_000))
    with pytest.raises(ValueError, match="limit of 100,000 bytes"):
        read_arrays(path, 100_000)


@pytest.mark.parametrize(
    ("found", "message"), [(None, "no format version"), (1.0, "1.0; it must be a whole"), ("1", "'1'"), (2, "upgrade")]
)
def test_a_wrong_version_is_named(tmp_path, found, message):
    with pytest.raises(ValueError, match=message):
        check_version(tmp_path, found, 1)
