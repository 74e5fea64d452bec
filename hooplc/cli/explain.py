"""`hooplc explain`: text on standard output, or a page in a file."""

import argparse
import sys
from contextlib import redirect_stdout

import hooplc
from hooplc.cli.status import BadInput, Status
from hooplc.cli.targets import add_target, load_target


def configure(parser: argparse.ArgumentParser) -> None:
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--brief", action="store_true", help="print only what each line costs")
    output.add_argument("--html", metavar="FILE", help="write a web page there, and print no text")
    add_target(parser)


def main(args: argparse.Namespace) -> int:
    target = load_target(args)
    with redirect_stdout(sys.stderr):
        explanation = hooplc.explain(target.function, target.bound)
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
