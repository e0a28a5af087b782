"""Draws every bundled picture from code. `python -m resources.drawing` rewrites the files."""
