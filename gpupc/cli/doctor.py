"""`gpupc doctor`: what is installed, and whether the GPU gets a known search right."""

import platform
from importlib.metadata import distributions, version

from gpupc import __version__
from gpupc.backends.cuda.startup import open_card
from gpupc.cli.console import show
from gpupc.runtime.errors import GpuUnavailableError
from gpupc.runtime.memory import available_bytes
from gpupc.runtime.text import counted
from gpupc.runtime.threads import available_threads


def doctor() -> int:
    """Succeeds either way, since a machine with no GPU is not at fault."""
    libraries = [f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas", "numba")]
    cupy = [f"{found.name} {found.version}" for found in distributions() if _is_cupy(found.name)]
    show(f"gpupc {__version__} on Python {platform.python_version()}, {platform.system()}")
    show(f"Libraries: {', '.join(libraries + cupy)}")
    show(f"CPU: {counted(available_threads(), 'thread')}, {available_bytes() / 1e9:.1f} GB free")
    try:
        show(f"GPU: works. {open_card().describe()}")
    except GpuUnavailableError as error:
        show(f"GPU: not usable, so searches run on the CPU.\n{error}".replace(" Fix: ", "\nFix: "))
    return 0


def _is_cupy(name: str | None) -> bool:
    return (name or "").startswith("cupy")
