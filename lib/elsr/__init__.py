"""Linear image classifiers, from logistic regression to LRSR-eLSR.

The names below are the public interface. Each is imported on first use, so that the mathematics
loads without pandas or scikit-learn.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "load_dataset": "datasets",
    "run_study": "study.runner",
    "OneVsAllLogistic": "estimators.logistic",
    "LRSReLSR": "estimators.lrsr_elsr",
    "AutoLSR": "auto",
    "LSR": "baselines.lsr",
    "DLSR": "baselines.dlsr",
    "ReLSR": "baselines.relsr",
    "ICSDLSR": "baselines.ics_dlsr",
    "LRDLSR": "baselines.lrdlsr",
    "FDLSR": "baselines.fdlsr",
    "SNTSL": "baselines.sn_tsl",
    "SALPL": "baselines.salpl",
    "CDPL": "baselines.cdpl",
    "LISStLSR": "baselines.lis_stlsr",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'elsr' has no attribute {name!r}")
    return getattr(import_module(f"elsr.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
