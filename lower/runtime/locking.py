"""The lock that is held while compiling or linking, since LLVM's objects here are shared."""

import os
import threading

LOCK = threading.RLock()

if hasattr(os, "register_at_fork"):  # a child must not start in the middle of a compile
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release
    )
