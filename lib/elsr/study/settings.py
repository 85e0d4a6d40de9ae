"""A method with its grid, and how both are written down."""

import hashlib
import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

Setting = dict[str, Any]
MOST_SETTINGS = 10_000
_SEVERAL = (list, tuple, range, np.ndarray)


def _plain(value: Any) -> Any:
    """JSON for what JSON lacks, free of memory addresses so that it is the same in every run."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    if hasattr(value, "get_params"):
        # Defaults are left out, so that a later release may add a parameter.
        defaults = inspect.signature(type(value)).parameters
        changed = {
            name: item
            for name, item in value.get_params(deep=False).items()
            if name not in defaults or repr(item) != repr(defaults[name].default)
        }
        return {f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}": changed}
    return {type(value).__name__: vars(value)} if hasattr(value, "__dict__") else repr(value)


def as_json(value: Any) -> str:
    """The text of a setting in results.csv."""
    return json.dumps(value, default=_plain, sort_keys=True, separators=(",", ":"))


def parse_grid(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise ValueError(
            f'A grid is JSON, as in {{"C": [1, 10]}}; got {text} ({error}).'
        ) from error


def expand(grid: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None) -> list[Setting]:
    """The distinct settings of a grid in scikit-learn's form, where a lone value needs no list."""
    parts: Any = [grid or {}] if isinstance(grid, Mapping) or not grid else grid
    if not isinstance(parts, list | tuple) or not all(isinstance(p, Mapping) for p in parts):
        raise ValueError(f'A grid maps names to values, as in {{"C": [1, 10]}}; got {grid!r}.')
    settings = ParameterGrid(
        [{k: v if isinstance(v, _SEVERAL) else [v] for k, v in part.items()} for part in parts]
    )
    if len(settings) > MOST_SETTINGS:
        raise ValueError(f"A grid may hold {MOST_SETTINGS:,} settings; got {len(settings):,}.")
    return list({as_json(setting): setting for setting in settings}.values())


@dataclass(frozen=True)
class Method:
    """A classifier under its name in the results, with the settings to try."""

    name: str
    estimator: Any
    settings: list[Setting]
    # For classifiers that do not scale samples to length 1 themselves, as the family does.
    needs_unit_rows: bool = False
    # For classifiers that do not state their own.
    evidence: str = ""

    def build(self, setting: Setting, seed: int) -> Any:
        """A fresh classifier. Any random state left open is fixed, so that results repeat."""
        model = clone(self.estimator).set_params(**clone(setting, safe=False))
        unseeded = [
            name
            for name, value in model.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        return model.set_params(**dict.fromkeys(unseeded, seed))

    def describe(self) -> dict[str, Any]:
        """Its entry in the manifest. Rows are added to a method only while this stays the same."""
        settings = "\n".join(sorted(map(as_json, self.settings)))
        return {
            "estimator": as_json(self.estimator),
            "settings": len(self.settings),
            "grid_digest": hashlib.sha256(settings.encode()).hexdigest()[:16],
            "evidence": str(getattr(self.estimator, "evidence", self.evidence)),
        }
