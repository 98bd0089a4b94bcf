"""What lets threads share an estimator. Kernels release the GIL, so a race would corrupt memory."""

from copy import deepcopy
from threading import RLock
from typing import Any, cast


class Locked:
    """Gives an object a lock, which its pickles and clones leave behind."""

    @property
    def _lock(self) -> RLock:
        state = vars(self)
        return cast(RLock, state.get("_rlock") or state.setdefault("_rlock", RLock()))

    def __getstate__(self) -> dict[str, Any]:
        # A copy, since pickle reads it after the lock is released.
        with self._lock:
            state = cast(dict[str, Any], super().__getstate__())
            return deepcopy({name: value for name, value in state.items() if name != "_rlock"})
