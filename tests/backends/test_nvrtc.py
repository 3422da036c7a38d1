from importlib.metadata import distributions

import pytest

from gpupc.backends.cuda.kernels import KERNELS, source_folder
from tests.backends.nvrtc import ARCHITECTURES, BUILDS, compile_kernels
from tests.conftest import missing


@pytest.fixture(scope="module", autouse=True)
def _nvrtc():
    names = {found.name for found in distributions()}
    if "cuda-bindings" not in names or not any("nvidia-cuda-nvrtc" in name for name in names):
        missing("NVRTC and cuda-bindings, which the dev extra installs")


def test_every_source_file_is_built():
    assert {file for file, _ in BUILDS} == {path.name for path in source_folder().glob("*.cu")}


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(("file", "level"), BUILDS)
def test_compiles_with_everything_in_registers(file, level, architecture):
    kernels = compile_kernels(file, level, architecture)
    assert set(kernels) == {name for name, (source, _) in KERNELS.items() if source == file}
    for used in kernels.values():
        assert (used.spilled_bytes, used.stack_bytes) == (0, 0)
