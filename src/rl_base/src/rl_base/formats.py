"""The version that every stored file carries."""

from pathlib import Path


def check_version(path: Path, found: object, newest: int) -> None:
    if found is None:
        raise ValueError(f"{path} is damaged or of another kind: it has no format version")
    if type(found) is not int or found < 1:
        raise ValueError(f"{path} has the format version {found!r:.20}; it must be a whole number, such as {newest}")
    if found > newest:
        raise ValueError(f"{path} has format version {found}, newer than this release's {newest}; upgrade ur10-rl")
