"""The loader's options, checked, and the wording that messages share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from elsr.datasets.dataset import DataError
from elsr.paths import DEFAULT_MAX_GB

FEATURES = "features= (--features)"
LABELS = "labels= (--labels)"
RESIZE = "resize= (--resize)"
MAX_GB = "max_gb= (--max-gb)"


@dataclass(frozen=True)
class Options:
    features: str | None = None
    labels: str | None = None
    resize: tuple[int, int] | None = None
    max_gb: float = DEFAULT_MAX_GB

    def allow_bytes(self, size: float, what: str, advice: str = "") -> None:
        """Refuse ``what`` if its ``size`` is past the limit. Call this before allocating."""
        if size > self.max_gb * 1e9:
            raise DataError(
                f"{what} would take {size / 1e9:.3g} GB, over the limit of {self.max_gb:g} GB; "
                f"raise the limit with {MAX_GB}{advice}."
            )

    def allow_values(self, count: float, advice: str = "") -> None:
        """Refuse samples that hold ``count`` numbers in all, if too many as float64."""
        self.allow_bytes(8 * count, "the samples", advice)


def checked_options(features: Any, labels: Any, resize: Any, max_gb: Any) -> Options:
    """Options from values that may have come, as text or as numbers, from a command line."""
    shape = None
    if resize is not None:
        sides = re.fullmatch(r"([1-9]\d*)(?:\s*[x×]\s*([1-9]\d*))?", str(resize).strip().lower())
        if not sides:
            raise DataError(f"{RESIZE} takes a side or HxW, such as 32 or 48x32; got {resize!r}.")
        shape = int(sides[1]), int(sides[2] or sides[1])
    try:
        limit = float(max_gb)
    except (TypeError, ValueError):
        limit = 0
    if not limit > 0:
        raise DataError(f"{MAX_GB} takes a number above zero; got {max_gb!r}.")
    features, labels = (None if name is None else str(name) for name in (features, labels))
    return Options(features, labels, shape, limit)


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dimensions(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape))
