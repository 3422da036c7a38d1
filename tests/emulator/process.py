"""Keeps built modules running as child processes, and sends launches to them."""

import atexit
import contextlib
import os
import re
import struct
import subprocess
import tempfile
import threading
from dataclasses import dataclass

from tests.emulator.arguments import Arguments, Signature
from tests.emulator.build import Program, source_lines
from tests.emulator.errors import KernelFault

MAX_CHILDREN = 16
SANITIZERS = {
    # Fibers move the stack without telling the sanitizer, which rules out its fake stacks.
    "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=0:quarantine_size_mb=8"
    ":malloc_context_size=0:redzone=256:print_legend=0:verify_asan_link_order=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


@dataclass(frozen=True)
class Counts:
    """What one launch did. Only the "races" tool counts more than switches."""

    switches: int
    idle_lanes: float  # the share of a warp's memory accesses that its lanes sat out
    bytes_read: dict[int, int]  # by position; arguments that overlap count under the first
    bytes_written: dict[int, int]


class Child:
    """One running module. cpp/main.cpp is the other end."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._report = tempfile.TemporaryFile()  # noqa: SIM115 (open until `close`)
        self._process = subprocess.Popen(
            [program.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._report,
            env=os.environ | SANITIZERS,
        )
        self._send(len(program.shared))
        for name, address, size in program.shared:
            self._send(name, address, size)
        self._process.stdin.flush()
        lines = self._process.stdout.readline().decode().split(";")[:-1]
        self.signatures = {found.name: found for found in map(Signature.parse, lines)}

    def launch(self, name: str, settings: tuple[int, ...], arguments: Arguments) -> Counts:
        """Run a kernel, given blocks, threads, a seed and a limit in milliseconds."""
        try:
            self._send(list(self.signatures).index(name), *settings, len(arguments.buffers))
            for buffer in arguments.buffers:
                self._send(f"argument {buffer.position}", buffer.writable, buffer.memory)
            self._send(len(arguments.words), *(word for pair in arguments.words for word in pair))
            self._process.stdin.flush()
            return self._results(arguments)
        except (BrokenPipeError, EOFError):
            raise KernelFault(f"{name}: {self._last_words()}") from None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()
        self._process.stdout.close()
        self._report.close()

    def _send(self, *items: int | str | memoryview) -> None:
        for item in items:
            if isinstance(item, int):
                self._process.stdin.write(struct.pack("Q", item))
            else:
                data = item.encode() if isinstance(item, str) else item
                self._send(len(data))
                self._process.stdin.write(data)

    def _results(self, arguments: Arguments) -> Counts:
        switches, busy, slots = self._receive_words(3)
        read, written = {}, {}
        for buffer in arguments.buffers:
            read[buffer.position], written[buffer.position] = self._receive_words(2)
            if buffer.writable:
                self._receive(buffer.memory)
        return Counts(switches, 1 - busy / slots if slots else 0.0, read, written)

    def _receive_words(self, count: int) -> list[int]:
        words = memoryview(bytearray(8 * count))
        self._receive(words)
        return words.cast("Q").tolist()

    def _receive(self, into: memoryview) -> None:
        if self._process.stdout.readinto(into) != len(into):
            raise EOFError

    def _last_words(self) -> str:
        status = self._process.wait()
        self._report.seek(0)
        report = self._report.read().decode(errors="replace").split("Shadow bytes around")[0]
        report = re.sub(r"<code (\w+)>", lambda code: source_lines(self._program, code[1]), report)
        return report or f"ended with status {status}"


_children: dict[Program, Child] = {}  # the least recently used comes first
_lock = threading.Lock()


@contextlib.contextmanager
def running(program: Program):
    """The program's child. A fault or an interrupt ends it, and the next use starts another."""
    with _lock:
        child = _children.pop(program, None) or Child(program)
        try:
            yield child
        except BaseException:
            child.close()
            raise
        _children[program] = child
        if len(_children) > MAX_CHILDREN:
            _children.pop(next(iter(_children))).close()


@atexit.register
def _close_all() -> None:
    while _children:
        _children.popitem()[1].close()
