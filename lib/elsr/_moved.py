"""The modules' earlier paths, which users' notebooks and pickled models still name."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# Each old path under ``elsr``, and its new one. A package takes its modules with it.
MOVED = {
    "admm": "core.admm",
    "anderson": "core.anderson",
    "auto": "models.auto",
    "baselines": "models.baselines",
    "blog": "tutorial.blog",
    "certificate": "core.certificate",
    "certified": "core.certified",
    "claims": "study.claims",
    "dataset": "datasets.dataset",
    "digits": "datasets.digits",
    "display": "tutorial.display",
    "downloads": "datasets.downloads",
    "estimators": "models",
    "exercise": "tutorial.exercise",
    "hessian": "core.hessian",
    "lab": "cli.lab",
    "logistic": "core.logistic",
    "neighbours": "core.neighbours",
    "newton": "core.newton",
    "optimizers": "core.optimizers",
    "options": "cli.options",
    "paper_sets": "datasets.paper_sets",
    "prox": "core.prox",
    "race": "tutorial.race",
    "readers": "datasets.readers",
    "ridge": "models.factorisations",
    "small_split": "datasets.small_split",
    "splits": "datasets.splits",
    "study.command": "cli.study",
    "study.live": "tutorial.live",
    "study.quick": "tutorial.quick",
}


def _new_name(name: str) -> str | None:
    for old, new in MOVED.items():
        if f"{name}.".startswith(f"elsr.{old}."):
            return f"elsr.{new}{name.removeprefix(f'elsr.{old}')}"
    return None


class OldPaths(MetaPathFinder, Loader):
    """Answers an import of an old path with the module at the new one: the same object."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        new = _new_name(name)
        return ModuleSpec(name, self) if new and find_spec(new) else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(str(_new_name(module.__name__)))
