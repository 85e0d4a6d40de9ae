"""Labels that are probably one class, typed in different ways."""

import re
import unicodedata
from collections import Counter, defaultdict
from difflib import get_close_matches

from numpy import ndarray

from elsr.datasets.wording import MIN_PER_CLASS, listed


def lookalikes(y: ndarray) -> list[str]:
    """A warning's text if labels differ only in case, spacing, punctuation or a slip; else none."""
    sizes = Counter(y.tolist() if y.dtype.kind == "U" else [])
    groups = defaultdict(list)
    for label in sorted(sizes):
        groups[_plain(label)].append(label)
    # An alphabet has both cases of a letter as classes, and then uses both often.
    alike = [
        group
        for key, group in groups.items()
        if len(group) > 1 and (len(key) > 1 or min(map(sizes.__getitem__, group)) < 3)
    ]
    once = [key for key, group in groups.items() if sum(map(sizes.__getitem__, group)) == 1]
    often = [key for key, group in groups.items() if sizes[group[0]] > 2]
    for key in once if len(once) <= 20 else []:  # Many lone labels are a long tail, not slips.
        for near in get_close_matches(key, often, n=1, cutoff=0.8):
            if re.findall(r"\d+", key) == re.findall(r"\d+", near):
                alike.append(groups[key] + groups[near])
    if not alike:
        return []
    pairs = listed((" and ".join(map(repr, group)) for group in alike), 5)
    return [
        f"The labels {pairs} were read as different classes, but may be one class typed in "
        f"different ways. If so, correct them, or leave out the rare ones with {MIN_PER_CLASS}."
    ]


def _plain(label: str) -> str:
    """Signs tell classes apart (A+ and A-), as do marks within numbers (1.1, 1_1 and 11)."""
    text = unicodedata.normalize("NFKC", label).casefold()
    return re.sub(r"(?<!\d)[\s_'\"]|(?<=[^\W\d])-(?=\w)|[\s.,;:!?]+$", "", text)
