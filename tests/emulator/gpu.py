"""The state of one emulated GPU, which tests read and set from outside the `cupy` namespace."""

import weakref
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from tests.emulator.errors import OutOfMemoryError

if TYPE_CHECKING:
    from tests.emulator.process import Counts


@dataclass(frozen=True)
class Launch:
    """A kernel that ran to its end."""

    kernel: str
    options: tuple[str, ...]
    grid: tuple[int, ...]
    block: tuple[int, ...]
    counts: "Counts"


@dataclass(eq=False)
class Gpu:
    """Any field may be set at any time."""

    seed: int  # with a launch's place in `launches`, it fixes the order of the threads
    total_bytes: int
    tool: str
    device_count: int = 1  # at 0, the runtime raises as it does without a GPU
    fail_compiles: bool = False
    fail_launches: bool = False
    watchdog_seconds: float = 120.0  # of processor time, for one launch
    launches: list[Launch] = field(default_factory=list)
    bytes_to_host: int = 0
    bytes_to_device: int = 0
    live_bytes: int = 0  # in arrays that something still refers to
    peak_bytes: int = 0
    _owners: set[int] = field(default_factory=set, repr=False)

    def claim(self, array: np.ndarray) -> None:
        """Count the memory behind `array` as the device's, until its last view is gone."""
        while isinstance(array.base, np.ndarray):
            array = array.base
        if id(array) in self._owners:
            return
        self.check_room(array.nbytes)
        self._owners.add(id(array))
        self.live_bytes += array.nbytes
        self.peak_bytes = max(self.peak_bytes, self.live_bytes)
        weakref.finalize(array, self._release, id(array), array.nbytes).atexit = False

    def check_room(self, size: int) -> None:
        if self.live_bytes + size > self.total_bytes:
            raise OutOfMemoryError(
                f"Out of memory allocating {size:,} bytes "
                f"(allocated so far: {self.live_bytes:,} bytes)."
            )

    def _release(self, owner: int, size: int) -> None:
        self._owners.remove(owner)
        self.live_bytes -= size
