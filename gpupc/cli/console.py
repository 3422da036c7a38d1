"""The command's two channels: results on standard output, and remarks on standard error."""

import os
import sys

INTERRUPTED = 130  # the shell's code for Ctrl-C


def say(remark: str) -> None:
    print("gpupc:", " ".join(remark.split()), file=sys.stderr)


def show(text: str) -> None:
    """A reader that has left, as `head` does, must not cost the user the output file."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def printable(name: object) -> str:
    """Control characters in a name would act on the terminal."""
    return str(name) if str(name).isprintable() else repr(name)
