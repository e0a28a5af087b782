import shutil

import pytest

import core
from tests.drawn import drawn_folder, small_options


def spoiling(folder, stage):
    """When `stage` begins, deletes one picture and writes another class's over a second."""

    def progress(step):
        if step.stage == stage and (folder / "rings/00.png").exists():
            (folder / "rings/00.png").unlink()
            shutil.copy(folder / "rings/01.png", folder / "bars/01.png")

    return progress


@pytest.mark.parametrize("stage", ["Imprinting", "Running the network"])
def test_a_picture_that_vanishes_or_changes_costs_only_its_row(stage, tmp_path):
    folder = shutil.copytree(drawn_folder(), tmp_path / "drawn")
    names = {sample.name for sample in core.scan_dataset(folder).samples}
    result = core.train(folder, None, small_options(), spoiling(folder, stage))
    lost = {"bars/01.png", "rings/00.png"}
    assert names - {entry.name for entry in result.task.split} == lost
    assert ["changed" in failure.cause for failure in result.failures] == [True, False]
    assert result.accuracy == 1
    if stage == "Imprinting":
        assert not lost & {origin.name for origin in result.model.feature_origins}


def test_an_evaluation_goes_on_without_them(tmp_path):
    folder = shutil.copytree(drawn_folder(), tmp_path / "drawn")
    options, progress = small_options(per_class=4), spoiling(folder, "Imprinting")
    result = core.evaluate(folder, None, options, 2, progress)
    assert (len(result.accuracies), len(result.failures)) == (2, 2)
