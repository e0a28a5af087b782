"""The accepted file formats, and how to tell them by their first bytes."""

import re

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".tif", ".tiff", ".webp", ".bmp", ".gif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".heic", ".heif", ".hif", ".avif"),
)
"""The usual suffixes in lower case, for file dialogs. Content alone decides what a file is."""

FORMAT_NAMES = "JPEG, PNG, TIFF, WebP, BMP, GIF, PGM/PPM, HEIC and AVIF"
HEAD_BYTES = 64

# Keyed by Pillow's names. The patterns are strict enough that text starting "BM" or "P5" is text.
_SIGNATURES = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "JPEG": rb"\xff\xd8\xff",
        "PNG": rb"\x89PNG\r\n\x1a\n",
        "TIFF": rb"II[*+]\x00|MM\x00[*+]",
        "WEBP": rb"RIFF....WEBP",
        "BMP": rb"BM.{13}\x00\x00\x00",
        "GIF": rb"GIF8[79]a",
        "PPM": rb"P[1-6f]\s+(#|\d+\s+[\d#])",
        "AVIF": rb"....ftyp(....)*?avi[fs]",
        "HEIF": rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
    }.items()
}


def format_of(head: bytes) -> str | None:
    """Pillow's name for the format of a file that starts with `head`, if it is an accepted one."""
    return next((name for name, signature in _SIGNATURES.items() if signature.match(head)), None)
