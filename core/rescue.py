"""Keeping a model that could not be saved where it was meant to go."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from core.errors import SaveError
from core.files import make_folder
from core.locations import data_folder
from core.model import Model


def rescue_model(model: Model) -> Path:
    """Save it in the data folder, the home folder or the temporary one, and say where."""
    name = f"rescued-{secrets.token_hex(4)}.hmax"
    for find_folder in (lambda: data_folder() / "models", Path.home, tempfile.gettempdir):
        with suppress(SaveError, OSError, RuntimeError):  # There may be no such folder at all.
            path = make_folder(find_folder()) / name
            model.save(path)
            return path
    raise SaveError(name, "no other folder could take the model either; free some space")
