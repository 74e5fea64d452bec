"""The reads of one compile: recording them, replaying them, and storing what refers to them.

Every operand of a read is a root, or came from an earlier read. So it is stored as its token, and
a replay puts the live object in its place. The same goes for the objects that machine code refers
to, since it tests some by address and writes into others.
"""

import io
import pickle
import sys
from collections.abc import Iterable
from types import CellType, FunctionType
from typing import Any

from hoopl._classes import is_numpy
from hoopl._reads import Reach, Read
from hooplc.caching.fingerprints import Fingerprint, Token, Uncacheable
from hooplc.caching.libraries import INSTALLED, is_library_namespace, library_name
from lower.runtime.loading import Image

_CONTAINERS = list, dict, set, bytearray


class Trace:
    """Some roots, then reads. `digest` stands for the roots and for every answer."""

    def __init__(self, roots: Iterable[object]) -> None:
        self.steps: list[bytes] = []
        """The questions, without their answers."""
        self._fingerprint = Fingerprint(*roots)
        self._asked: set[tuple[bytes, Token]] = set()
        self._internal: dict[int, object] = {}
        """What was read from a library's own code, which is the same in every process."""

    @property
    def digest(self) -> str:
        """Raises `Uncacheable` if anything could not be recorded."""
        return self._fingerprint.digest

    @property
    def addresses(self) -> list[int]:
        """Of the objects met so far, which two equal digests need not share."""
        return [id(each) for token, each in self._fingerprint.objects.items() if type(token) is int]

    def record(self, read: Read) -> Any:
        """Make a read for the compiler, and keep it."""
        if self._fingerprint.obstacle:
            return read.reader(*read.operands)
        try:
            answer = read.reader(*read.operands)
        except Exception as error:
            self._keep(read, _failure(error), is_failure=True)
            raise
        self._keep(read, answer)
        return answer

    def replay(self, steps: Iterable[bytes]) -> None:
        """Ask another process's questions. Raises if one makes no sense here."""
        for step in steps:
            reader, operands, summary, classes = self.loads(step)
            if _class_names(operands) != classes:  # reading from it might run code
                raise LookupError("an operand is of another class than it was")
            try:
                answer = reader(*operands)
            except Exception as error:
                answer, summary = _failure(error), None
            self._fingerprint.add(summary(answer) if summary else answer)

    def _keep(self, read: Read, answer: Any, *, is_failure: bool = False) -> None:
        with self._fingerprint.noting_obstacles():
            if all(map(self._is_internal, read.operands)):
                for each in (answer, *read.operands):
                    self._take_as_internal(each)
                return
            step = self._dumps((*read, _class_names(read.operands)), "it reads")
            used = read.summary(answer) if read.summary and not is_failure else answer
            token = "" if type(used) is Reach else self._fingerprint.name(used)
            if (step, token) not in self._asked:
                self._asked.add((step, token))
                self.steps.append(step)
                self._fingerprint.add(used)

    def _is_internal(self, value: Any) -> bool:
        """Whether it is a constant, or a part of a library that the user's code did not name."""
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return True
        if self._fingerprint.token_of(value) is not None:
            return False
        if id(value) in self._internal or library_name(value):
            return True
        if type(value) is dict:  # the globals of a function
            return is_library_namespace(value)
        return type(value).__module__.partition(".")[0] in INSTALLED and not is_numpy(
            value, "ndarray"
        )

    def _take_as_internal(self, value: Any) -> None:
        self._internal[id(value)] = value
        parts = value.__closure__ if type(value) is FunctionType else value
        for part in parts if type(parts) is tuple else ():
            self._take_as_internal(part)

    def dump_image(self, image: Image) -> bytes:
        """The image, with tokens for the program's objects. None of those is ever copied."""
        for value in image.objects:
            is_users = isinstance(value, _CONTAINERS) or not library_name(type(value))
            if is_users and not self._can_find(value):
                raise _out_of_reach("its code refers to", value)
        return self._dumps(image, "its code refers to")

    def _can_find(self, value: object) -> bool:
        return self._fingerprint.token_of(value) is not None or id(value) in self._internal

    def _dumps(self, whole: object, verb: str) -> bytes:
        def reference_to(value: Any) -> tuple[str, Token] | None:
            if is_numpy(value, "dtype") and value.isbuiltin == 1:
                return "dtype", value.char  # a copy would be at another address
            if (token := self._fingerprint.token_of(value)) is not None:
                return "token", token
            if "numpy" in sys.modules and value is _numpy_api():
                return "NumPy's API", 0
            if value is CellType:  # which pickle cannot find by its name
                return "cell", 0
            if not (_is_library_object(value) or self._can_find(value)):
                raise _out_of_reach(verb, value)
            return None

        class Pickler(pickle.Pickler):
            persistent_id = staticmethod(reference_to)

        try:
            Pickler(file := io.BytesIO()).dump(whole)
        except Uncacheable:
            raise
        except Exception as error:  # pickling runs the code of each object's class
            raise Uncacheable(f"{verb} something that cannot be stored ({error})") from None
        return file.getvalue()

    def loads(self, stored: bytes) -> Any:
        """A step or an image, with this process's objects in the place of their tokens."""
        return _Unpickler(stored, self._fingerprint.objects).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, stored: bytes, objects: dict[Token, Any]) -> None:
        super().__init__(io.BytesIO(stored))
        self._objects = objects

    def persistent_load(self, reference: tuple[str, Token]) -> Any:
        match reference:
            case "token", token:
                return self._objects[token]
            case "dtype", char:
                return sys.modules["numpy"].dtype(char)
            case "cell", _:
                return CellType
        return _numpy_api()


def _is_library_object(value: object) -> bool:
    """Whether the compiler could have made or named this itself."""
    if isinstance(value, (type, FunctionType)):
        return bool(library_name(value))
    return isinstance(value, tuple) or (
        bool(library_name(type(value))) and not is_numpy(value, "ndarray")
    )


def _out_of_reach(verb: str, value: object) -> Uncacheable:
    return Uncacheable(f"{verb} an object ({type(value).__name__}) that no other process can find")


def _failure(error: Exception) -> tuple[object, ...]:
    """Compiled code raises a failed import again, with its words."""
    words = (error.msg, error.name) if isinstance(error, ImportError) else ()
    return "raised", type(error).__name__, *words


def _class_names(operands: Iterable[object]) -> list[str]:
    return [type(each).__name__ for each in operands]


def _numpy_api() -> object:
    return sys.modules["numpy._core._multiarray_umath"]._ARRAY_API
