"""Machine code kept on disk. A hit imports none of the compiler."""

import warnings
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from hooplc.caching import store
from hooplc.caching.fingerprints import Fingerprint, Uncacheable
from hooplc.caching.keys import describe_argument, describe_installation
from hooplc.caching.serialising import dump_image, load_image
from hooplc.dispatch.options import Options
from lower.runtime.loading import Image, LoadedCode


class Slot:
    """Where the code for one call belongs. Whatever goes wrong here only costs a compile."""

    def __init__(self, function: FunctionType, arguments: Sequence[Any], options: Options) -> None:
        self._function = function
        self.key: str | None = None
        try:
            described = tuple(map(describe_argument, arguments))
            self._fingerprint = Fingerprint(describe_installation(), function, described, options)
            self.key = self._fingerprint.digest
        except Uncacheable as reason:
            self._warn(reason)

    def load(self) -> LoadedCode | None:
        if self.key is None or (payload := store.read(self._function.__name__, self.key)) is None:
            return None
        try:
            return LoadedCode(load_image(payload, self._fingerprint.objects))
        except Exception:  # something that it refers to has gone
            return None

    def save(self, image: Image) -> None:
        if self.key is None:
            return
        try:
            payload = dump_image(image, self._fingerprint.objects)
        except Uncacheable as reason:
            self._warn(reason)
        else:
            store.write(self._function.__name__, self.key, payload)

    def _warn(self, reason: Uncacheable) -> None:
        code = self._function.__code__
        message = f"{self._function.__qualname__} is compiled but not cached: {reason}"
        warnings.warn_explicit(message, RuntimeWarning, code.co_filename, code.co_firstlineno)
