"""`FILE:FUNCTION ARGS...` and the options of `jit`, which most subcommands take."""

import argparse
import ast
import inspect
import math
import os
import re
import sys
import traceback
import unicodedata
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import reduce
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from itertools import takewhile
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from hoopl._frames import drop_our_frames
from hooplc.cli.status import BadInput
from hooplc.dispatch.checking import checked_options
from hooplc.dispatch.function import JitFunction
from hooplc.dispatch.imports import require_our_packages
from hooplc.dispatch.options import BACKENDS


class Target(NamedTuple):
    """The call that a command line names."""

    function: JitFunction
    """With the options of its own decorator, if it has one, and then of the command line."""
    arguments: list[Any]
    keywords: dict[str, Any]

    @property
    def bound(self) -> tuple[Any, ...]:
        """The arguments as `bisect`, `explain` and `prove` take them."""
        from hooplc.debugging.subjects import by_position

        return by_position(self.function.py_func, self.arguments, self.keywords)


def seconds(word: str) -> float:
    """The value of a `--timeout`."""
    if not 0 < (value := float(word)) < math.inf:
        raise argparse.ArgumentTypeError(f"must be a positive number of seconds, not {word}")
    return value


def add_target(parser: argparse.ArgumentParser) -> None:
    """Declare the function, its arguments and the options of `jit`."""
    parser.add_argument("target", metavar="FILE:FUNCTION", help="it need not be decorated")
    parser.add_argument(
        "arguments",
        metavar="ARG",
        nargs="*",
        default=[],
        help="a Python literal or a .npy file, or NAME= and one of those; a list becomes an array",
    )
    group = parser.add_argument_group("options of jit")
    group.add_argument("--fuel", type=int, metavar="N", help="make at most N rewrites")
    group.add_argument("--backend", choices=list(BACKENDS))
    group.add_argument(
        "--rule",
        dest="rules",
        action="append",
        metavar="FILE:FUNCTION",
        help="a rewrite of your own; may be repeated",
    )
    group.add_argument("--promote", action="store_true", default=None, help="widen types at joins")
    group.add_argument("--fastmath", action="store_true", default=None, help="reorder float sums")
    group.add_argument("--parallel", action="store_true", default=None, help="use threads widely")


def load_target(args: argparse.Namespace, *, takes_types: bool = False) -> Target:
    """Run the files that the command line names, and check the call."""
    if (fuel := os.environ.get("HOOPLC_FUEL", "").strip()) and not fuel.isdecimal():
        raise BadInput(f"HOOPLC_FUEL must be a whole number of rewrites, not {fuel!r}")
    files = _Files()
    found = files.find(args.target)
    found = getattr(found, "_scalar", found)  # a ufunc stands for its kernel
    function = found.py_func if isinstance(found, JitFunction) else found
    if not isinstance(function, FunctionType):
        raise BadInput(f"{args.target} is a {type(found).__name__}, not a Python function")
    options = found._options._asdict() if isinstance(found, JitFunction) else {}
    for name in ("fuel", "backend", "promote", "fastmath", "parallel"):
        if getattr(args, name) is not None:
            options[name] = getattr(args, name)
    options["rules"] = [*options.get("rules", ()), *map(files.find, args.rules or ())]
    require_our_packages()  # again, since the user's folders are now on the path
    parse = _parse_type if takes_types else _parse_value
    arguments, keywords = _parse_arguments(args.arguments, parse)
    try:
        compiled = JitFunction(function, checked_options(**options))
    except (TypeError, ValueError) as error:
        raise BadInput(str(error)) from None
    signature = inspect.signature(function, follow_wrapped=False)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise BadInput(f"wrong arguments for {function.__name__}{signature}: {error}") from None
    return Target(compiled, arguments, keywords)


class _Files:
    """Each file is run once, however often it is named."""

    def __init__(self) -> None:
        self._modules: dict[Path, ModuleType] = {}

    def find(self, reference: str) -> Any:
        file, _, name = reference.rpartition(":")
        if not file or not name:
            raise BadInput(f"expected FILE:FUNCTION, such as kernels.py:relax, not {reference!r}")
        path = Path(file).resolve()
        if path not in self._modules:
            self._modules[path] = _run_file(path, file)
        module = self._modules[path]
        try:  # Python normalises the names in the file likewise
            return reduce(getattr, unicodedata.normalize("NFKC", name).split("."), module)
        except AttributeError:
            kinds = (FunctionType, JitFunction)
            names = [key for key, value in vars(module).items() if isinstance(value, kinds)]
            known = f"; it has {', '.join(names)}" if names else ""
            raise BadInput(f"{file} has no function {name!r}{known}") from None


def _run_file(path: Path, shown: str) -> ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {shown}: {error.strerror}") from None
    packages = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))
    name = ".".join([*(folder.name for folder in reversed(packages)), path.stem])
    name = name if name not in sys.modules else f"{name}_file"
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    # Both its neighbours and its package can be imported, as with `python FILE` and `python -m`.
    sys.path[:0] = dict.fromkeys([str(path.parent), str(path.parents[len(packages)])])
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        drop_our_frames(error)
        details = "".join(traceback.format_exception(error)).rstrip()
        raise BadInput(f"importing {shown} failed:\n{details}") from None
    return module


def _parse_arguments(
    words: list[str], parse: Callable[[str], Any]
) -> tuple[list[Any], dict[str, Any]]:
    arguments, keywords = [], {}
    for word in words:
        named = re.fullmatch(r"([^\W\d]\w*)=(.*)", word, re.DOTALL)
        if not named or os.path.isfile(word):
            arguments.append(parse(word))
        elif named[1] in keywords:
            raise BadInput(f"the argument {named[1]} is given twice")
        else:
            keywords[named[1]] = parse(named[2])
    return arguments, keywords


class _NamedFloats(ast.NodeTransformer):
    """`inf` and `nan` are not literals, but a result is printed with them."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(float(node.id)) if node.id in ("inf", "nan") else node


def _parse_type(word: str) -> Any:
    """The name of a type of number, `str`, or else a value."""
    from typeinfer.types import NUMPY_SCALARS, PYTHON_SCALARS

    scalars = {each.name: each for each in (*PYTHON_SCALARS.values(), *NUMPY_SCALARS.values())}
    if word in scalars:
        return scalars[word].python_class
    return str if word == "str" else _parse_value(word)


def _parse_value(word: str) -> Any:
    if word.lower().endswith(".npy"):
        return _load_array(word)
    try:
        value = ast.literal_eval(_NamedFloats().visit(ast.parse(word.strip(), mode="eval")))
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        raise BadInput(
            f"the argument {word!r} is neither a Python literal nor a .npy file"
        ) from None
    if not isinstance(value, list):
        return value
    import numpy

    try:
        return numpy.array(value)
    except ValueError:
        raise BadInput(f"the list {word} cannot be an array: its rows differ in length") from None


def _load_array(path: str) -> Any:
    from numpy.lib.format import read_array

    try:
        with open(path, "rb") as file:
            return read_array(file, allow_pickle=False)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror or error}") from None
    except Exception as error:  # a damaged header fails in many ways
        raise BadInput(f"{path} is not an array of numbers in .npy format: {error}") from None
