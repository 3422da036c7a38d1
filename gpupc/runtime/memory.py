"""Refusing work that would not fit, before any of it is allocated."""

import sys
from pathlib import Path

from gpupc.runtime.errors import TooLargeError

_ALWAYS_FITS = 2**28
_MEMINFO, _CGROUP = Path("/proc/meminfo"), Path("/sys/fs/cgroup")


def _figures(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, path.read_text().splitlines())}


def available_bytes() -> int:
    if sys.platform != "linux":
        import psutil

        return int(psutil.virtual_memory().available)
    machine = 1024 * _figures(_MEMINFO)["MemAvailable:"]
    try:  # a container's limit, which is invisible in the machine's figures
        limit = int((_CGROUP / "memory.max").read_text())
        return min(machine, limit - _figures(_CGROUP / "memory.stat")["anon"])
    except (OSError, ValueError):  # no cgroup, or a limit of "max"
        return machine


def shortage(what: str, needed: float, available: float, where: str) -> TooLargeError:
    return TooLargeError(
        f"{what} needs {needed / 1e9:,.2f} GB of {where}, and {available / 1e9:,.2f} GB are free"
    )


def require_memory(what: str, needed: float) -> None:
    """Raise `TooLargeError` unless this many more bytes fit in the host's memory."""
    if needed > _ALWAYS_FITS and needed > (available := available_bytes()):
        raise shortage(what, needed, available, "memory")
