"""Normalising and comparing the names of actions and subjects."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

NO_ACTION = "none"  # the label of negative examples

# ANSI colour codes, control characters, zero-width characters, bidirectional overrides, and the
# code points that XML forbids.
_INVISIBLE_PATTERN = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\ufeff\ud800-\udfff\ufffe\uffff]"
)


class NameCanonicalizer:
    """Maps each name to the first spelling seen with the same `fold_name` key."""

    def __init__(self) -> None:
        self._first_spellings: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        return self._first_spellings.setdefault(fold_name(name), name)


def sanitize_name(name: str) -> str:
    """Return `name` in NFC form, on one line and without invisible characters."""
    words = (_INVISIBLE_PATTERN.sub("", word) for word in name.split())
    return unicodedata.normalize("NFC", " ".join(filter(None, words)))


def normalize_label(label: str) -> str:
    """Strip `label`, and map every spelling of "none" and "none of these" to `NO_ACTION`."""
    label = label.strip()
    return NO_ACTION if fold_name(label) in (NO_ACTION, "none of these") else label


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """Return the comparison key, which is equal for "Side kick", "side-kick" and "side kick."."""
    folded_name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(?<=\w)\.$", "", re.sub(r"(?<=\w)[ _-](?=\w)", " ", folded_name))


def is_same_name(first: str, second: str) -> bool:
    """Return whether two typed names denote the same subject or action."""
    return fold_name(sanitize_name(first)) == fold_name(sanitize_name(second))


def match_known_name(name: str, known_names: Collection[str]) -> str:
    """Return the member of `known_names` that has the same key as `name`, or else `name`."""
    matches = (known for known in known_names if fold_name(known) == fold_name(name))
    return name if name in known_names else next(matches, name)
