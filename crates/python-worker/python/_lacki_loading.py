"""Finding the object that a manifest names, seeding it, and listing the code that it depends on."""

import copy
import functools
import importlib
import importlib.util
import inspect
import os
import random
import site
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

# A constructor with one of these parameters gets the cell's seed there.
SEED_PARAMETERS = ("seed", "random_state")


class InterfaceError(Exception):
    """The user's object does not do what its role needs. The message says it all."""


@functools.cache
def find(module_name: str, name: str) -> Any:
    """An object in a file or an installed module. A worker imports each once."""
    # Until now, nothing could be imported from the manifest's folder.
    sys.path.insert(0, os.getcwd())
    found: Any = import_file(module_name) if module_name.endswith(".py") else None
    found = found or importlib.import_module(module_name)
    for part in name.split("."):
        if not hasattr(found, part):
            raise InterfaceError(f"{module_name} has no `{name}`")
        found = getattr(found, part)
    return found


@functools.cache
def import_file(file: str) -> Any:
    path = Path(file).resolve()
    sys.path.insert(0, str(path.parent))
    is_taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
    name = f"{path.stem}_of_manifest" if is_taken else path.stem
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.cache
def parameters_of(function: Callable[..., Any]) -> frozenset[str]:
    try:
        return frozenset(inspect.signature(function).parameters)
    except ValueError:  # A compiled function may have no signature.
        return frozenset()


def keywords(function: Callable[..., Any], given: dict[str, Any], seed: int) -> dict[str, Any]:
    """The manifest's arguments and the seed. ``noise_`` stands for a parameter ``noise``."""
    known = parameters_of(function)
    seeds = {name: seed for name in SEED_PARAMETERS if name in known}
    return seeds | {
        key[:-1] if key.endswith("_") and key not in known else key: value
        for key, value in given.items()
    }


def seed_generators(seed: int) -> None:
    """Seed the global generators, so that a cell does not depend on those before it."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def build(found: Any, given: dict[str, Any], seed: int, needs: list[str]) -> Any:
    """A new instance, from a class or a function that makes one, or as a copy of a ready one."""
    seed_generators(seed)
    if inspect.isclass(found) or inspect.isroutine(found):
        instance = found(**keywords(found, given, seed))
    elif given:
        raise InterfaceError(f"an object that is already made takes no `{next(iter(given))}`")
    else:
        instance = copy.deepcopy(found)
    if missing := [name for name in needs if not hasattr(instance, name)]:
        raise InterfaceError(f"`{type(instance).__name__}` has no `{'`, `'.join(missing)}`")
    return instance


class Imports:
    """The modules that were imported after this was made."""

    def __init__(self) -> None:
        self.seen = set(sys.modules)
        self.count = len(self.seen)
        self.folder = Path.cwd()
        self.files: set[str] = set()
        self.packages = {"python", "numpy"}
        self.installed = folders(*site.getsitepackages(), site.getusersitepackages())
        self.standard = folders(sysconfig.get_path("stdlib"))

    def has_grown(self) -> bool:
        return len(sys.modules) != self.count

    def sources(self) -> dict[str, list[str]]:
        """The user's own files, from the manifest's folder if they are in it, and the installed packages."""
        new = sys.modules.keys() - self.seen if self.has_grown() else set()
        self.count = len(sys.modules)
        for name in new:
            self.seen.add(name)
            file = getattr(getattr(sys.modules[name], "__spec__", None), "origin", None) or ""
            if file.startswith(self.installed):
                self.packages.add(name.partition(".")[0])
            elif not file.startswith(self.standard) and (path := Path(file)).is_file():
                is_near = path.is_relative_to(self.folder)
                self.files.add(str(path.relative_to(self.folder) if is_near else path))
        return {"files": sorted(self.files), "packages": sorted(self.packages)}


def folders(*paths: str) -> tuple[str, ...]:
    return tuple(os.path.join(path, "") for path in paths)
