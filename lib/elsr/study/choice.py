"""The methods that a user chooses: built-in ones by name, and their own."""

import os
import sys
from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

from sklearn.base import clone

from elsr.study.methods import BUILT_IN
from elsr.study.settings import Method, expand


def _own(name: str, given: Any) -> Method:
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise ValueError(f"A method's name must be one line of text; got {name!r}.")
    if not (isinstance(given, tuple | list) and len(given) == 2):
        raise ValueError(f"{name}: give (estimator, grid), where the grid may be {{}}.")
    try:
        method = Method(name, clone(given[0]), expand(given[1]))
        for setting in method.settings:
            model = method.build(setting, seed=0)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from error
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise ValueError(f"{name} is not a classifier: it needs fit and predict.")
    return method


def _imported(address: str, grid: Any) -> Method:
    # A researcher's module is usually in the current folder. Workers inherit this path.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        estimator = resolve_name(address)()
    except Exception as error:
        raise ValueError(f"Cannot make {address}: {type(error).__name__}: {error}") from error
    return _own(type(estimator).__name__, (estimator, grid))


def built_in(name: str) -> Method:
    for known, method in BUILT_IN.items():
        if known.casefold() == name.casefold():
            return method
    raise ValueError(
        f"No method is called {name!r}. Give module:Class, or one of {', '.join(BUILT_IN)}."
    )


def resolve(methods: Mapping[str, Any] | Sequence[str], grids: Sequence[Any] = ()) -> list[Method]:
    """Methods from ``{name: (estimator, grid)}``, or from names and module:Class addresses.

    ``grids`` go to the addresses, in order.
    """
    if isinstance(methods, Mapping):
        return [_own(name, given) for name, given in methods.items()]
    if not all(isinstance(name, str) for name in methods):
        raise ValueError("methods must be {name: (estimator, grid)}, or a list of names.")
    addresses = [name for name in methods if ":" in name]
    if grids and len(grids) != len(addresses):
        raise ValueError("Give one grid for each module:Class method, in order, or none at all.")
    found = [built_in(name) for name in dict.fromkeys(methods) if ":" not in name]
    found += map(_imported, addresses, grids or [{}] * len(addresses))
    names = [method.name for method in found]
    if twice := {name for name in names if names.count(name) > 1}:
        raise ValueError(f"Two methods would both be called {twice.pop()}.")
    return found
