"""`import` inside a function. It is done when compiling, as other names from outside are read."""

from collections.abc import Mapping

from cfg.binding.names import Names, member
from cfg.ir.objects import Import, ImportFrom
from cfg.ir.scopes import Store
from cfg.ir.values import Const, Value


def outcome(
    names: Names, step: Value | None, known: Mapping[str, Const]
) -> Const | Exception | None:
    """What one step of an import gives or raises, given the earlier ones. None for any other."""
    match step:
        case Import():
            return names.of_import(step)
        case ImportFrom(owner, name) if module := known.get(str(owner)):
            source = module.value.__name__
            missing = ImportError(f"cannot import name {name!r} from {source!r}", name=source)
            return member(module, name) or missing
        case ImportFrom():
            return Const(None)  # the step before has raised
        case Store(_, item) if type(item) is not Const:
            return known.get(str(item))
    return None
