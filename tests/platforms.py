"""What differs between the systems that the tests run on."""

import sys

import pytest

WINDOWS = sys.platform == "win32"


def posix_only(needs):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {needs}")


windows_only = pytest.mark.skipif(not WINDOWS, reason="tests what Windows alone does")


def file_name(name):
    """As awkward as the system allows."""
    return name.translate(str.maketrans('<>:"|?*', "‹›;'!¿×")) if WINDOWS else name
