"""Finding out, before Qt aborts, what it lacks on Linux. Qt itself always blames xcb-cursor0."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

_PLUGINS = {"xcb": "libqxcb.so", "offscreen": "libqoffscreen.so"}
_PACKAGES = {"libglib-2.0.so.0": "libglib2.0-0", "libgthread-2.0.so.0": "libglib2.0-0"}


def start_up_problem() -> str | None:
    """Why the window cannot open here, and the cure; None if nothing is known to be wrong."""
    if not sys.platform.startswith("linux"):
        return None
    platform = _platform()
    if missing := missing_libraries(_needed_files(platform)):
        return install_advice(missing)
    if platform == "xcb" and not _display_answers():
        return (
            f"There is no display for the window (DISPLAY is {os.environ.get('DISPLAY')!r}). "
            "Start it from a desktop, or set QT_QPA_PLATFORM=offscreen to take a --screenshot."
        )
    return None


def missing_libraries(files: list[Path]) -> list[str]:
    """The system libraries that these shared objects need and cannot find."""
    missing: set[str] = set()
    for file in files:
        try:
            ctypes.CDLL(str(file), mode=os.RTLD_LAZY)
        except OSError as error:
            # The loader names only the first one; ldd names them all.
            missing.update(re.findall(r"^(\S+): cannot open shared object", str(error)))
            if ldd := shutil.which("ldd"):
                listing = subprocess.run([ldd, file], capture_output=True, text=True, check=False)
                missing.update(re.findall(r"(\S+) => not found", listing.stdout))
    return sorted(missing)


def install_advice(missing: list[str]) -> str:
    packages = " ".join(dict.fromkeys(map(_debian_package, missing)))
    provides = " ".join(f"'{name}()(64bit)'" for name in missing)
    return (
        f"The window needs system libraries that are missing: {', '.join(missing)}\n"
        f"  Debian or Ubuntu:  sudo apt-get install {packages}\n"
        f"  Fedora:            sudo dnf install {provides}"
    )


def _debian_package(library: str) -> str:
    """Debian's policy: the name in lower case, then the version, with a dash between digits."""
    name, _, number = library.lower().partition(".so.")
    return _PACKAGES.get(library, f"{name}{'-' if name[-1].isdigit() else ''}{number}")


def _platform() -> str:
    default = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    return re.split("[:;]", os.environ.get("QT_QPA_PLATFORM") or default)[0]


def _needed_files(platform: str) -> list[Path]:
    package = find_spec("PyQt6")
    folders = package.submodule_search_locations if package else None
    qt = Path(folders[0] if folders else "") / "Qt6"
    files = [qt / "lib/libQt6Widgets.so.6", qt / "plugins/platforms" / _PLUGINS.get(platform, "")]
    return [file for file in files if file.is_file()]


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # Left open: an X server without a desktop resets when its last client leaves.
    return not xcb.xcb_connection_has_error(connection)
