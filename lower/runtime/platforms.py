"""Where compiled code can run. `lower.boundary.layouts` checks what a name cannot tell."""

import os
import sys

_SYSTEMS = "linux", "darwin"
_PROCESSORS = "x86_64", "aarch64", "arm64"


class UnsupportedPlatform(RuntimeError):
    """The compiler cannot run in this process. The engine and the front end still can."""

    def __init__(self, platform: str, need: str) -> None:
        super().__init__(platform, need)

    def __str__(self) -> str:
        return "hooplc cannot compile on {}: it needs {}".format(*self.args)


def require_supported_platform() -> None:
    """Raise `UnsupportedPlatform` unless this is CPython with a GIL, on a system that we know."""
    if sys.implementation.name != "cpython":
        raise UnsupportedPlatform(sys.implementation.name, "CPython")
    if sys.platform not in _SYSTEMS:
        raise UnsupportedPlatform(sys.platform.replace("win32", "Windows"), "Linux or macOS")
    # Its objects have another header, and our reference counts and lists count on the GIL.
    if "t" in sys.abiflags:
        raise UnsupportedPlatform("free-threaded Python", "the build with the GIL")
    if (processor := os.uname().machine) not in _PROCESSORS:
        raise UnsupportedPlatform(processor, "x86-64 or aarch64")
    if sys.maxsize < 2**32:
        raise UnsupportedPlatform("32-bit Python", "a 64-bit build")
