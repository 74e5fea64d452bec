"""Numba's internal modules that projects import from, each with what it has here."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np

import hooplc
from hooplc.numba import config, errors, extending, typed, types
from hooplc.numba.refusals import refusing
from hooplc.signatures import types as declared

_SAME_AS = {
    "core.config": config,
    "core.errors": errors,
    "core.extending": extending,
    "core.types": types,
    **{
        f"core.types.{part}": types
        for part in ("abstract", "containers", "misc", "npytypes", "scalars")
    },
    "typed.typeddict": typed,
    "typed.typedlist": typed,
}
_MEMBERS: dict[str, dict[str, object]] = {
    "core.dispatcher": {"Dispatcher": hooplc.JitFunction},
    "core.registry": {"CPUDispatcher": hooplc.JitFunction},
    "core.typing": {"Signature": declared.Signature},
    "core.typing.templates": {"Signature": declared.Signature},
    "np.numpy_support": {
        "as_dtype": declared.as_dtype,
        "from_dtype": declared.from_dtype,
        "is_nonelike": lambda kind: kind is None or kind is declared.none,
        "numpy_version": tuple(map(int, np.__version__.split(".")[:2])),
    },
}
_ONLY_REFUSE = """core core.caching core.cgutils core.datamodel core.imputils cpython cpython.unsafe
    cpython.unsafe.numbers cpython.unsafe.tuple experimental.structref np np.arrayobj np.linalg
    np.ufunc np.ufunc.dufunc np.ufunc.gufunc np.ufunc.parallel np.unsafe np.unsafe.ndarray"""


def install(package: ModuleType) -> None:
    """Make each of them a submodule of the package."""
    way_out = "write the function in Python, or as a `hooplc.extend.operation`"
    modules = {}
    for name in (*_ONLY_REFUSE.split(), *_MEMBERS):
        module = modules[name] = ModuleType(f"{package.__name__}.{name}")
        own = _MEMBERS.get(name, {})
        vars(module).update(own, __getattr__=refusing(name, way_out), __path__=[])
    for name, module in sorted({**modules, **_SAME_AS}.items()):
        parent, _, last = f"{package.__name__}.{name}".rpartition(".")
        sys.modules[f"{parent}.{last}"] = module
        setattr(sys.modules[parent], last, module)
        vars(sys.modules[parent]).setdefault("__path__", [])
    sys.meta_path.insert(0, _Aliases(package))


class _Aliases:
    """Once `sys.modules["numba"]` is this package, has `numba.typed` be its own and not a copy."""

    def __init__(self, package: ModuleType) -> None:
        self._package = package

    def find_spec(self, name: str, *_where: object) -> ModuleSpec | None:
        is_ours = name.startswith("numba.") and sys.modules.get("numba") is self._package
        return ModuleSpec(name, self) if is_ours and f"hooplc.{name}" in sys.modules else None  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        """Have Python make a blank one."""

    def exec_module(self, blank: ModuleType) -> None:
        sys.modules[blank.__name__] = sys.modules[f"hooplc.{blank.__name__}"]
