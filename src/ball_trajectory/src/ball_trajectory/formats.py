"""The version check that this package's files share."""

from pathlib import Path


def check_version(path: Path, kind: str, found: object, supported: int) -> None:
    if not isinstance(found, int):
        raise ValueError(f"{path} is no {kind} file: it has no version number")
    if found > supported:
        raise ValueError(f"{path} is a {kind} file of version {found}, newer than {supported}; update ur10-rl")
