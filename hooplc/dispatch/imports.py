"""Importing the compiler, which a user's file may hide and Ctrl-C may interrupt."""

import os
import sys
from collections.abc import Callable
from importlib.machinery import ExtensionFileLoader, PathFinder
from types import FunctionType, ModuleType
from typing import TypeVar

T = TypeVar("T")

ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))


class HiddenPackage(ImportError):
    """A user's file has the name of one of our packages, such as `cfg` or `lower`."""


def require_our_packages(names: tuple[str, ...] = ("cfg", "typeinfer", "lower")) -> None:
    """Raise `ImportError`, without running the other file, if one is hidden."""
    for name in names:
        if name in sys.modules:
            path = getattr(sys.modules[name], "__file__", None)
        else:
            path = getattr(PathFinder.find_spec(name), "origin", None)
        if path and os.path.dirname(os.path.dirname(os.path.realpath(path))) != ROOT:
            raise HiddenPackage(
                f"{path} hides hoopl's own package '{name}'; rename it to use hooplc",
                name=name,
                path=path,
            )


def importing(work: Callable[[], T]) -> T:
    """Do work that imports modules, so that it can be done again if Ctrl-C stops it.

    Python forgets a module whose import fails, but keeps its submodules, which a second import
    does not bind again, and the modules that hold on to it. This forgets those too.
    """
    known = set(sys.modules)
    try:
        return work()
    except BaseException as error:
        failed, traceback = set(), error.__traceback__
        while traceback:
            if traceback.tb_frame.f_code.co_name == "<module>":
                failed.add(traceback.tb_frame.f_globals.get("__name__", ""))
            traceback = traceback.tb_next
        _forget_dependents(failed - sys.modules.keys(), known)
        raise


def _forget_dependents(forgotten: set[str], known: set[str]) -> None:
    while forgotten:
        new = [(name, module) for name, module in sys.modules.copy().items() if name not in known]
        forgotten = {name for name, module in new if forgotten & _held_by(name, module)}
        for name in forgotten:
            del sys.modules[name]


def _held_by(name: str, module: object) -> set[str]:
    """The names of a module's package, and of the modules that its globals came from."""
    if type(getattr(module, "__loader__", None)) is ExtensionFileLoader:
        return set()  # an extension cannot be loaded twice
    values = list(getattr(module, "__dict__", {}).values())
    return {
        name.rpartition(".")[0],
        *(each.__name__ for each in values if type(each) is ModuleType),
        *(each.__module__ for each in values if issubclass(type(each), type | FunctionType)),
    }
