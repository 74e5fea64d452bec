"""`hooplc explain`: text on standard output, or a page in a file."""

import argparse
import sys
from contextlib import redirect_stdout

from hooplc.cli.status import BadInput, Status
from hooplc.cli.targets import add_target, load_target
from hooplc.dispatch.imports import require_our_packages


def configure(parser: argparse.ArgumentParser) -> None:
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--brief", action="store_true", help="print only what each line costs")
    output.add_argument("--html", metavar="FILE", help="write a web page there, and print no text")
    add_target(parser)


def main(args: argparse.Namespace) -> int:
    function, arguments, keywords = load_target(args)
    require_our_packages()
    from hooplc.debugging.explaining import explain
    from hooplc.debugging.subjects import by_position

    with redirect_stdout(sys.stderr):
        explanation = explain(function, by_position(function.py_func, arguments, keywords))
    if args.html is None:
        print(explanation.brief if args.brief else explanation)
    else:
        try:
            explanation.save(args.html)
        except OSError as error:
            raise BadInput(f"cannot write {args.html}: {error.strerror}") from None
        if explanation.error:
            print(explanation.error, file=sys.stderr)
    return Status.REFUSED if explanation.error else Status.SUCCESS
