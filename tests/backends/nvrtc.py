"""Compiling the kernels as CuPy would, which needs no driver. Run it for the register report."""

import re
from typing import NamedTuple

from gpupc.backends.cuda.kernels import KERNELS, TEMPLATED_LEVELS, compile_options, source_folder

ARCHITECTURES = ("sm_75", "sm_90", "sm_120")
# The first level of each walk, and 0 for the build that serves the deepest.
_FIRST_LEVEL = {"deeper_levels.cu": 2, "colliders.cu": 1, "sepsets.cu": 1}
BUILDS = [(file, 0) for file in sorted({file for file, _ in KERNELS.values()})] + [
    (file, level)
    for file, first in _FIRST_LEVEL.items()
    for level in range(first, TEMPLATED_LEVELS + 1)
]


class Resources(NamedTuple):
    stack_bytes: int
    spilled_bytes: int
    registers: int


def compile_kernels(file, level, architecture):
    """What each kernel in the file uses, by name."""
    from cuda.bindings import nvrtc

    folder = source_folder()
    extra = "-ftz=true", f"-arch={architecture}", "--ptxas-options=-v"  # CuPy adds the first two
    options = [option.encode() for option in (*compile_options(folder, level), *extra)]
    _, program = nvrtc.nvrtcCreateProgram((folder / file).read_bytes(), file.encode(), 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(program)
    text = log.decode()
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS or "warning" in text:
        raise RuntimeError(text)
    report = r"entry function '(\w+)'.*?(\d+) bytes stack.*?(\d+) bytes spill st.*?Used (\d+) reg"
    found = re.findall(report, text, re.DOTALL)
    return {name: Resources(*map(int, figures)) for name, *figures in found}


if __name__ == "__main__":
    for build in BUILDS:
        for architecture in ARCHITECTURES:
            for name, used in compile_kernels(*build, architecture).items():
                print(f"{name:9} level {build[1]} {architecture:7}", used)
