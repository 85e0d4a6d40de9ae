"""Parameter values: typed text made into what a notebook expects, or refused with the reason."""

from collections.abc import Callable, Collection
from functools import partial
from inspect import signature
from math import inf
from typing import Any

import numpy as np

from elsr.datasets import Dataset, load_dataset
from elsr.models.checks import at_least, counting, one_of, positive

_, *_READING = signature(load_dataset).parameters


def _seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise ValueError(f"seed must be from 0 to {2**32 - 1}; got {seed}.")


def _lambda2(lambda2: float) -> None:
    if not 0 < lambda2 <= inf:
        raise ValueError(f"lambda2 must be above 0, or inf for a model with no E; got {lambda2}.")


def _jobs(jobs: int) -> None:
    if jobs != -1:
        counting(jobs=jobs)


def _truth(text: str) -> bool:
    return bool(["false", "true"].index(text.lower()))


def _whole(text: str) -> int:
    number = float(text)
    return int(number) if number.is_integer() else int(text)


# A value takes the type of its default. A whole number counts something and a real one is a
# weight, unless it is listed here.
_KINDS: dict[type, tuple[Callable[[str], Any], str, Callable[..., None]]] = {
    int: (_whole, "a whole number", counting),
    float: (float, "a number", partial(at_least, 0)),
    bool: (_truth, "true or false", lambda **_: None),
}
_RANGES: dict[str, Callable[..., None]] = {
    "seed": _seed,
    "lambda2": _lambda2,
    "learning_rate": positive,
    "max_gb": positive,
    "jobs": _jobs,
}


def parse(name: str, text: str, defaults: dict[str, Any]) -> Any:
    """The value that the user typed for one of the parameters of a notebook."""
    if name == "per_class" and "," in text:
        sizes = [parse(name, size, defaults) for size in text.strip("[]").split(",")]
        # A notebook that runs a study takes every size, and any other takes the largest.
        return ",".join(map(str, sizes)) if "methods" in defaults else max(sizes)
    default = 1 if name == "min_per_class" else defaults[name]
    if type(default) not in _KINDS:
        return text
    convert, kind, check = _KINDS[type(default)]
    try:
        value = convert(text)
    except ValueError:
        raise ValueError(f"{name} must be {kind}; got {text!r}.") from None
    _RANGES.get(name, check)(**{name: value})
    return value


def check_together(
    values: dict[str, Any], changed: Collection[str], load: Callable[..., Dataset]
) -> Dataset | None:
    """Refuse one notebook's values if they are wrong together, or wrong for the data.

    Returns the data, if the user chose them or how they are read.
    """
    dataset = None
    if values.get("lambda1") == values.get("lambda3") == 0:
        raise ValueError("lambda1 and lambda3 cannot both be 0: nothing would hold W back.")
    own_data = any(name in changed for name in ("data", *_READING))
    if own_data or "race_class" in changed:
        dataset = load(
            values["data"], **{name: values[name] for name in _READING if name in values}
        )
        if "race_class" in changed:
            one_of([str(it) for it in np.unique(dataset.y)], race_class=values["race_class"])
    if "methods" in values and any(name not in ("data", *_READING) for name in changed):
        from elsr.tutorial.live import plan_from_parameters

        plan_from_parameters(**{k: v for k, v in values.items() if k not in ("jobs", "scheduler")})
    return dataset if own_data else None
