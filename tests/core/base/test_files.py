"""Finding out that a folder cannot be written."""

import os

import pytest

from core import SaveError
from core.base.files import check_writable, results_folder


@pytest.mark.parametrize("check", [results_folder, lambda folder: check_writable(folder / "file")])
def test_a_folder_that_refuses_is_asked_once(tmp_path, monkeypatch, check):
    """Windows calls every folder writable, whatever its access list says."""
    tries = []

    def refuse(*_):
        tries.append(1)
        assert len(tries) == 1
        raise PermissionError(13, "Permission denied")

    check(tmp_path)
    assert not any(tmp_path.iterdir())
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        with pytest.raises(SaveError, match="permission denied"):
            check(tmp_path)
