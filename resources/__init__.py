"""Bundled files, and the code that makes them. The app reads them through `explorer.bundled`."""
