"""What the emulator raises: its own finding, and its versions of CuPy's exceptions."""


class KernelFault(BaseException):
    """A kernel, or its launch, did something whose result CUDA leaves undefined.

    It is not an `Exception`, so that code which falls back from a broken GPU cannot hide it.
    """


class CompileException(Exception):  # noqa: N818 (CuPy's name)
    """The source did not compile."""


class CUDADriverError(RuntimeError):
    """A kernel could not be found or launched."""


class CUDARuntimeError(RuntimeError):
    """A call to the CUDA runtime failed."""


class OutOfMemoryError(MemoryError):
    """An array did not fit on the device."""
