"""Numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# What programs write for a value that they do not have.
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"}

_SPELLINGS = {
    mark: re.compile(
        rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?"
    )
    for mark, group in ((".", ","), (",", "."))
}


@lru_cache(maxsize=2**16)
def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark with which it is a number: none, one or both."""
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-")
    if text in ("true", "false"):
        return dict.fromkeys(_SPELLINGS, float(text == "true"))
    negative = re.fullmatch(r"-(.*)|(.*)-|\((.*)\)", text)
    text = negative[negative.lastindex or 0] if negative else text.removeprefix("+")
    divisor = (-1 if negative else 1) * (100 if text.endswith("%") else 1)
    text = text.removesuffix("%").strip("$€£¥ ")
    return {
        mark: float(re.sub(rf"[^\de+\-{mark}]", "", text).replace(mark, ".")) / divisor
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def is_number(cell: str) -> bool:
    return bool(readings(cell))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_word(cell: str) -> bool:
    """Text that is neither a number nor a stand-in for one."""
    infinite = cell.strip().lower().lstrip("+-") in ("inf", "infinity")
    return not (is_number(cell) or is_missing(cell) or infinite)


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell proves: 1,5 proves a comma, and 1,500 nothing."""
    return {mark for found in map(readings, cells) if len(found) == 1 for mark in found}
