import csv

from explorer.cli import main


def test_without_caltech_the_shapes_run_and_the_rest_is_explained(tmp_path, capsys):
    status = main(["reproduce", "--only", "shapes", "accuracy", "--out", str(tmp_path / "out")])
    out, err = capsys.readouterr()
    assert status == 1
    assert "need Caltech101" in err
    assert out == (tmp_path / "out" / "reproduce.md").read_text("utf-8").partition("-->\n\n")[2]
    with (tmp_path / "out" / "reproduce.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["value"]) >= 0.95 for row in csv.DictReader(file)] == [True] * 3


def test_a_chair_beside_a_dalmatian_gets_its_own_colour(caltech, capsys):
    assert main(["reproduce", str(caltech.parent), "--only", "side-by-side"]) == 0
    cells = [line.split("|")[2] for line in capsys.readouterr().out.splitlines() if "rule" in line]
    paper, sharp, _decisive = (int(cell.split()[0]) for cell in cells)
    assert min(paper, sharp) >= 54


def test_a_wrong_folder_or_experiment_is_named(tmp_path, capsys):
    assert main(["reproduce", str(tmp_path)]) == 1
    assert main(["reproduce", "--only", "nothing"]) == 2
    err = capsys.readouterr().err
    assert "'chair'" in err
    assert "'nothing'" in err
