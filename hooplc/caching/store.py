"""The folder of entries. Each file is a checksum of its key and payload, then the payload."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

_SUFFIX = ".hooplc"
_ENTRY = re.compile(r"(?P<function>\w*)-[0-9a-f]{32}\.hooplc(?P<unfinished>\.[0-9a-f]{16})?")


def folder() -> Path:
    """Where the entries are. Raises `OSError` if that is in a home folder, and there is none."""
    try:
        if chosen := os.environ.get("HOOPLC_CACHE_DIR"):
            return Path(chosen).expanduser()
        from platformdirs import user_cache_path

        return user_cache_path("hooplc", appauthor=False).expanduser()
    except RuntimeError:
        raise OSError("there is no home folder; set HOOPLC_CACHE_DIR to a full path") from None


def _path(function: str, key: str) -> Path:
    name = re.sub(r"\W", "", function, flags=re.ASCII)[:60]
    return folder() / f"{name}-{key[:32]}{_SUFFIX}"


def _checksum(key: str, payload: bytes) -> bytes:
    return sha256(key.encode() + payload).digest()


def read(function: str, key: str) -> bytes | None:
    """An entry's payload, if it is whole: a damaged object file would link, and then crash."""
    try:
        stored = _path(function, key).read_bytes()
    except OSError:
        return None
    checksum, payload = stored[:32], stored[32:]
    return payload if checksum == _checksum(key, payload) else None


def write(function: str, key: str, payload: bytes) -> None:
    """Store an entry atomically. A missing, full or read-only disk is not an error."""
    with suppress(OSError):
        path = _path(function, key)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        unfinished = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
        try:
            unfinished.write_bytes(_checksum(key, payload) + payload)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


def entries() -> list[tuple[str, Path]]:
    """Each of our files with its function's name. Other files in the folder are not ours."""
    paths = sorted(folder().iterdir()) if folder().is_dir() else []
    return [(found["function"], path) for path in paths if (found := _ENTRY.fullmatch(path.name))]
