"""What counts as a whole number, for every option that takes one."""

from numbers import Integral


def is_whole(value: object, least: int) -> bool:
    """True is an integer to Python, but never what a caller meant as a count."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least
