"""`cfg` and `lower` are common file names, and a user's own can hide our packages."""

import os
import sys
from importlib.machinery import PathFinder

ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))


class HiddenPackage(ImportError):
    pass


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
