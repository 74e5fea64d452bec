"""`hooplc run`: standard output is the result alone, written as a Python literal."""

import argparse
import sys
import traceback
from contextlib import redirect_stdout
from typing import Any

from hoopl._frames import drop_our_frames
from hooplc.cli.status import Status
from hooplc.cli.targets import add_target, load_target

configure = add_target


def main(args: argparse.Namespace) -> int:
    function, arguments, keywords = load_target(args)
    with redirect_stdout(sys.stderr):
        function.compile_for(*arguments, **keywords)
        try:
            result = function(*arguments, **keywords)
        except (Exception, SystemExit) as error:
            drop_our_frames(error)
            traceback.print_exception(error)
            return Status.FAILED
    print(repr(_plain(result)))
    return Status.SUCCESS


def _plain(value: Any) -> Any:
    """The value with lists for arrays, which NumPy would print rounded and abridged."""
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if type(value) in (list, set):
        return type(value)(map(_plain, value))
    if type(value) is dict:
        return dict(map(_plain, value.items()))
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value
