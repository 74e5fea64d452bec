"""The `hooplc` command. Each subcommand is a module with `configure(parser)` and `main(args)`."""

import argparse
import os
import re
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from hoopl._frames import drop_our_frames
from hoopl.version import __version__
from hooplc.cli.status import BadInput, Status
from hooplc.dispatch.imports import HiddenPackage, require_our_packages
from lower.runtime.platforms import UnsupportedPlatform

_COMMANDS = {
    "run": "compile a function, call it, and print the result",
    "show": "print a function at some stage of compiling",
    "explain": "show what the compiler did to a function, as text or a web page",
    "bisect": "find the rewrite that makes a function or a command go wrong",
    "prove": "prove or refute each rewrite that compiling a function makes",
    "check": "run analyses over Python files and folders, and print what they find",
    "cache": "show or clear the machine code kept on disk",
}
_EXIT_CODES = """exit status:
  0    success
  1    the function raised an exception, or bisect, prove or check found a fault
  2    the command line, a file or an argument is wrong
  3    the function cannot be compiled, or a rule or an analysis of yours fails
  130  interrupted"""


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="hooplc",
        description="Compile Python functions to native code.",
        epilog=_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"hooplc {__version__}")
    commands = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        # Any negative literal is an argument, and not only those that argparse knows.
        command._negative_number_matcher = re.compile(r"-(\.?\d|inf$)")
        if words[:1] == [name]:
            import_module(f"hooplc.cli.{name}").configure(command)
            # Options may stand among the arguments, but not among the words of a command.
            parse = command.parse_args if "--" in words else command.parse_intermixed_args
            return parse(words[1:], argparse.Namespace(words=words, subcommand=name))
    return parser.parse_args(words)


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        require_our_packages()
        return _dispatch(_parse(words))
    except (BadInput, HiddenPackage) as error:
        print(f"hooplc: error: {error}", file=sys.stderr)
        return Status.BAD_INPUT
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except BrokenPipeError:  # the reader has all that it wants; Python must not flush again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Status.SUCCESS


def _dispatch(args: argparse.Namespace) -> int:
    try:
        status: int = import_module(f"hooplc.cli.{args.subcommand}").main(args)
        sys.stdout.flush()
    except Exception as error:
        # `cfg` is looked up late, since the user's folder has to be on the path before it is.
        compile_error = getattr(sys.modules.get("cfg"), "CompileError", ())
        if isinstance(error, (compile_error, UnsupportedPlatform)):
            print(error, file=sys.stderr)
        elif args.subcommand in ("run", "show", "prove") and _is_from_a_rule(error):
            drop_our_frames(error)
            traceback.print_exception(error)
        else:
            raise
        return Status.REFUSED
    return status


def _is_from_a_rule(error: Exception) -> bool:
    """Whether the user's rule raised it, or gave something that the engine refuses."""
    is_noted = any(note.startswith("raised by rule") for note in getattr(error, "__notes__", ()))
    return is_noted or isinstance(error, import_module("hoopl").HooplError)
