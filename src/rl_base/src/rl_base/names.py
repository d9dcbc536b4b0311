"""What users type where either a name or a file may stand."""

import re
from pathlib import Path

NAMES_OR_FILES = ("task", "policy", "init", "reward", "throws", "scenario", "name")
"""The options and settings that take either."""


def name_or_file(text: str) -> str:
    """A bare word that is no file is a name, and ours are in lower case."""
    return text.lower() if re.fullmatch(r"[\w-]+", text) and not Path(text).exists() else text
