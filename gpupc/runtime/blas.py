"""Setting BLAS's thread count, which is one for the whole process, from runs that may overlap."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any


@cache
def _libraries() -> Any:
    """None in a checkout that is run uninstalled, as on a bare GPU machine. Only speed differs."""
    if find_spec("threadpoolctl") is None:
        return None
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Limit:
    """The last run to leave puts back what the first one found."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._restores: list[Callable[[], None]] = []
        self._users = 0

    @contextmanager
    def __call__(self, threads: int) -> Iterator[None]:
        with self._lock:
            if (libraries := _libraries()) is not None:
                self._restores.append(libraries.limit(limits=threads).restore_original_limits)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                while not self._users and self._restores:
                    self._restores.pop()()


limit_blas = _Limit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=limit_blas.reset)
