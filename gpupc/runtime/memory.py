"""Refusing work that would not fit, before any of it is allocated."""

from pathlib import Path

from gpupc.runtime.errors import TooLargeError

_ALWAYS_FITS = 2**28
_CGROUP = Path("/sys/fs/cgroup")


def _container_headroom() -> int | None:
    """What a container may still take. psutil sees only the machine around it."""
    try:
        limit = int((_CGROUP / "memory.max").read_text())
        usage = dict(line.split() for line in (_CGROUP / "memory.stat").read_text().splitlines())
    except (OSError, ValueError):  # no cgroup, or a limit of "max"
        return None
    return limit - int(usage["anon"])


def available_bytes() -> int:
    import psutil

    machine = int(psutil.virtual_memory().available)
    container = _container_headroom()
    return machine if container is None else min(machine, container)


def shortage(what: str, needed: float, available: float, where: str) -> TooLargeError:
    return TooLargeError(
        f"{what} needs {needed / 1e9:,.2f} GB of {where}, and {available / 1e9:,.2f} GB are free"
    )


def require_memory(what: str, needed: float) -> None:
    """Raise `TooLargeError` unless this many more bytes fit in the host's memory."""
    if needed > _ALWAYS_FITS and needed > (available := available_bytes()):
        raise shortage(what, needed, available, "memory")
