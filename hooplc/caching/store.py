"""The folder of entries. Each file is a checksum of its key and payload, then the payload."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

_SUFFIX = ".hooplc"
_ENTRY = re.compile(r"(?P<function>\w*)-[0-9a-f]{32}\.hooplc(?P<unfinished>\.[0-9a-f]{16})?")


def folder() -> Path:
    if chosen := os.environ.get("HOOPLC_CACHE_DIR"):
        return Path(os.path.expanduser(chosen))
    from platformdirs import user_cache_path

    return user_cache_path("hooplc", appauthor=False)


def _path(function: str, key: str) -> Path:
    name = re.sub(r"\W", "", function, flags=re.ASCII)[:60]
    return folder() / f"{name}-{key[:32]}{_SUFFIX}"


def _checksum(key: str, payload: bytes) -> bytes:
    return sha256(key.encode() + payload).digest()


def read(function: str, key: str) -> bytes | None:
    """None unless the entry is whole: a damaged object file would link, and then crash."""
    try:
        stored = _path(function, key).read_bytes()
    except OSError:
        return None
    checksum, payload = stored[:32], stored[32:]
    return payload if checksum == _checksum(key, payload) else None


def write(function: str, key: str, payload: bytes) -> None:
    """Readers see the old file or the new one. A full or read-only disk is not an error."""
    path = _path(function, key)
    unfinished = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        unfinished.write_bytes(_checksum(key, payload) + payload)
        unfinished.replace(path)
    except OSError:
        with suppress(OSError):
            unfinished.unlink()


def entries() -> list[tuple[str, Path]]:
    """Each of our files with its function's name. Other files in the folder are not ours."""
    paths = sorted(folder().iterdir()) if folder().is_dir() else []
    return [(found["function"], path) for path in paths if (found := _ENTRY.fullmatch(path.name))]
