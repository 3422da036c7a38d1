"""Builds CUDA source into an executable with g++, once for each distinct source."""

import functools
import hashlib
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.emulator.errors import CompileException

CPP = Path(__file__).with_name("cpp")
# Fixed addresses let the symbol table say where the __shared__ variables are.
COMMON = ("-std=c++17", "-g1", "-fno-pie", "-fno-exceptions", "-fcf-protection=none", f"-I{CPP}")
MODULE = (
    "-O1",
    "-w",
    "-fno-strict-aliasing",
    "-ftrivial-auto-var-init=pattern",
    # Statics in templates get red zones only when they are private to the file.
    "-fwhole-program",
    # The scheduler changes statics behind the compiler's back, even those that nothing writes.
    "-fno-ipa-reference",
    "-fno-ipa-reference-addressable",
)
UNDEFINED = ("-fsanitize=undefined,bounds-strict", "-fno-sanitize-recover=all")
COMPILE = {
    "address": ("-fsanitize=address", *UNDEFINED),
    "races": (
        "-fsanitize=thread",
        "--param=tsan-distinguish-volatile=1",
        "--param=tsan-instrument-func-entry-exit=0",
        # A load or a store moved out of its condition would look like a race.
        "-fno-tree-loop-im",
        "-fno-tree-cselim",
    ),
}
LINK = {"address": ("-fsanitize=address,undefined",), "races": ()}
TOOLS = tuple(COMPILE)

NVRTC_MACROS = ("-D__CUDACC__", "-D__CUDACC_RTC__", "-D__CUDA_ARCH__=750")
SCOPE_OR_KERNEL = re.compile(
    r"namespace\s+(?P<namespace>[\w:]+)\s*\{|[{}]"
    r"|__global__\s+(?:void\s+)?(?:__launch_bounds__\s*\((?P<bounds>[^{;]*?)\)\s*)?"
    r"(?:void\s+)?(?P<kernel>\w+)\s*\("
)


@dataclass(frozen=True)
class Program:
    """An executable, with the name, address and size of each `__shared__` variable."""

    path: Path
    shared: tuple[tuple[str, int, int], ...]


@functools.cache
def available() -> bool:
    """Whether g++ can build and run a sanitized module here."""
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        return False
    try:
        program = build('extern "C" __global__ void probe() {}', (), "address")
        return subprocess.run([program.path], input=b"", capture_output=True).returncode == 0
    except (OSError, CompileException):
        return False


@functools.cache
def build(code: str, options: tuple[str, ...], tool: str) -> Program:
    """Compile `code`, with the macros and include paths among NVRTC's `options`."""
    source = _preprocess(code, options)
    source = f'#include "device.h"\n#include "signature.h"\n{source}\n{_kernel_table(source)}'
    flags = (*COMMON, *MODULE, *COMPILE[tool])
    runtime = _runtime()

    def make(folder: Path) -> None:
        _run("g++", *flags, "-c", "-xc++", "-", "-o", folder / "module.o", stdin=source)
        _run("g++", "-no-pie", *LINK[tool], folder / "module.o", runtime, "-o", folder / "module")

    folder = _cached((source, *flags, *LINK[tool], str(runtime)), make)
    return Program(folder / "module", tuple(_shared_variables(folder)))


def source_lines(program: Program, address: str) -> str:
    """The line that an instruction came from, and the lines that it was inlined at."""
    lines = _run("addr2line", "--inlines", "--basenames", "-e", program.path, address)
    ours = tuple(path.name for path in CPP.iterdir())
    return ", from ".join(x.split()[0] for x in lines.splitlines() if not x.startswith(ours))


def _preprocess(code: str, options: tuple[str, ...]) -> str:
    """Expand the includes first, so that the cache sees every change to them."""
    kept = [option for option in options if option.startswith(("-D", "-U", "-I"))]
    command = ("g++", "-E", "-std=c++17", "-nostdinc", "-xc++", *NVRTC_MACROS, *kept, "-")
    return _run(*command, stdin=f'#line 1 "source.cu"\n{code}')


def _kernel_table(source: str) -> str:
    """C++ that lists the kernels of preprocessed source, each within its own namespace."""
    scopes: list[str | None] = []
    entries, names = [], []
    for match in SCOPE_OR_KERNEL.finditer(re.sub(r"(?m)^#.*", "", source)):
        if name := match["kernel"]:
            space = "::".join([*filter(None, scopes), "emu_entries"])
            arguments = ", ".join(filter(None, [f'"{name}"', match["bounds"]]))
            entry = f"constexpr auto {name}_ = emu::Entry<{name}>::named({arguments});"
            entries.append(f"namespace {space} {{ {entry} }}\n")
            names.append(f"&::{space}::{name}_, ")
        elif match[0] == "}":
            del scopes[-1:]
        else:
            scopes.append(match["namespace"])
    table = "const emu::Kernel* const emu::kernels[]"
    return f'#line 1 "signature.h"\n{"".join(entries)}{table} = {{{"".join(names)}nullptr}};\n'


def _shared_variables(folder: Path) -> Iterator[tuple[str, int, int]]:
    """The module's zero-initialised statics, which is what `__shared__` variables become."""
    own = {name for name, _, _ in _statics(folder / "module.o")}
    return (symbol for symbol in _statics(folder / "module") if symbol[0] in own)


def _statics(path: Path) -> Iterator[tuple[str, int, int]]:
    symbols = _run("nm", "--print-size", "--demangle", path)
    for address, size, name in re.findall(r"(?m)^(\w+) (\w+) b (.+)$", symbols):
        yield name, int(address, 16), int(size, 16)


@functools.cache
def _runtime() -> Path:
    """The scheduler and the rest, as one unit so that their hot paths are inlined."""
    source = "".join(f'#include "{path.name}"\n' for path in sorted(CPP.glob("*.cpp")))
    flags = (*COMMON, "-O2")

    def make(folder: Path) -> None:
        _run("g++", *flags, "-c", "-xc++", "-", "-o", folder / "runtime.o", stdin=source)

    texts = [path.read_text() for path in sorted(CPP.iterdir())]
    return _cached((_run("g++", "--version"), *flags, *texts), make) / "runtime.o"


def _cached(key: tuple[str, ...], make: Callable[[Path], None]) -> Path:
    """A folder that `make` has filled, in this process or in any other."""
    import fcntl  # not on Windows, where the tests must still load to be skipped

    root = Path(tempfile.gettempdir(), f"gpupc-emulator-{os.getuid()}")
    root.mkdir(mode=0o700, exist_ok=True)
    if root.stat().st_uid != os.getuid():
        raise PermissionError(f"{root} belongs to another user")
    folder = root / hashlib.sha256("\0".join(key).encode()).hexdigest()[:24]
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            make(folder)
            (folder / "done").touch()
    return folder


def _run(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise CompileException(done.stderr)
    return done.stdout
