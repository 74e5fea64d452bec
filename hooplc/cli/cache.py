"""`hooplc cache`: what is kept on disk, and clearing it."""

import argparse
from collections import defaultdict
from contextlib import suppress

from hoopl._phrases import counted
from hooplc.caching import store
from hooplc.cli.status import BadInput, Status


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    parser.epilog = "The folder is HOOPLC_CACHE_DIR if that is set."


def main(args: argparse.Namespace) -> int:
    """Show or clear the cache, and give the exit status."""
    try:
        (_clear if args.action == "clear" else _show)()
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            raise
        raise BadInput(f"cannot {args.action} the cache: {error}") from None
    return Status.SUCCESS


def _show() -> None:
    sizes = defaultdict(list)
    for function, path in store.entries():
        with suppress(FileNotFoundError):  # another process is writing or clearing
            size = path.stat().st_size
            sizes[function].append(size)
    print(store.folder())
    for function, each in sizes.items():
        print(f"  {function:<30} {_summary(each)}")
    print(_summary([size for each in sizes.values() for size in each]))


def _clear() -> None:
    entries = store.entries()
    for _function, path in entries:
        path.unlink(missing_ok=True)
    print(f"removed {counted(len(entries), 'entry', 'entries')} from {store.folder()}")


def _summary(sizes: list[int]) -> str:
    return f"{counted(len(sizes), 'entry', 'entries')}, {sum(sizes) / 1000:.1f} kB"
