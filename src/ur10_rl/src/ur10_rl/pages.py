"""Where a command writes its HTML page."""

import time
from pathlib import Path


def checked_page(path: Path) -> Path:
    """A forgotten name, as in `catch --report runs/first/policy.npz`, must not cost a file."""
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the report would replace {path}; give it a name that ends in .html")
    return path


def new_page(name: str) -> Path:
    return Path("runs", f"{name}-{time.strftime('%Y%m%d-%H%M%S')}.html")
