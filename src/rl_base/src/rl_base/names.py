"""Names as users type them: where a file may stand too, and with a slip."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import Path

NAMES_OR_FILES = ("task", "policy", "init", "reward", "throws", "scenario", "name")
"""The options and settings that take either."""
SHORTEST = 3
"""Fewer letters than this are near to too much."""
LETTERS_PER_SLIP = 10


def name_or_file(text: str) -> str:
    """A bare word that is no file is a name, and ours are in lower case."""
    return text.lower() if re.fullmatch(r"[\w-]+", text) and not Path(text).exists() else text


def nearest_name(typed: str, known: Iterable[str]) -> str | None:
    """The known name that may have been meant, if there is one."""
    near = [name for name in sorted(known) if _is_near(_words(typed), _words(name))]
    return max(near, key=lambda name: SequenceMatcher(None, typed, name).ratio(), default=None)


def _is_near(typed: list[str], name: list[str]) -> bool:
    """Likeness as a whole would not do, since names share long words: train_gravity is no slip for train_retry."""
    joined, wanted = "".join(typed), "".join(name)
    if min(len(joined), len(wanted)) < SHORTEST:
        return joined == wanted
    shortened = all(any(other.startswith(word) or _is_slip(word, other) for other in name) for word in typed)
    lengthened = joined.startswith(wanted) or (set(name) < set(typed) and len(typed) == len(name) + 1)
    return shortened or lengthened or _is_slip(joined, wanted)


def _is_slip(word: str, other: str) -> bool:
    """Whether letters are swapped, or one is wrong, missing or too many. A long word may have more such."""
    shared = sum(block.size for block in SequenceMatcher(None, word, other).get_matching_blocks())
    wrong = max(len(word), len(other)) - shared
    return sorted(word) == sorted(other) or (shared >= SHORTEST and wrong <= 1 + shared // LETTERS_PER_SLIP)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())
