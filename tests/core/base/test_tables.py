import csv

import numpy as np
import pytest

from core import SaveError
from core.base.tables import write_csv


def written(tmp_path, *row):
    write_csv(tmp_path / "t.csv", ["=head"], [row])
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        header, cells = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
    assert header == ["'=head"]
    return cells


@pytest.mark.parametrize("name", ["=1+1.png", "+1.png", "-1.png", "@a", "\t1", " =1"])
def test_a_name_that_looks_like_a_formula_stays_text(tmp_path, name):
    assert written(tmp_path, name) == [f"'{name}"]


def test_numbers_stay_numbers_and_text_stays_whole(tmp_path):
    row = (-0.5, np.float32(-0.1), np.int64(-3), np.True_, None, np.nan, 'é, "a"\nb', "\udcff")
    assert written(tmp_path, *row) == [-0.5, -0.1, -3, "yes", "", "", 'é, "a"\nb', "\\udcff"]


def test_a_failure_names_the_file(tmp_path):
    with pytest.raises(SaveError, match=r"t\.csv"):
        written(tmp_path / "missing")
