from dataclasses import replace

import pytest

import core
from core.importing import checking
from tests.networks import COLOURS, write_colours

pytestmark = pytest.mark.usefixtures("in_process")


def test_the_check_finds_the_scaling_and_the_order_of_colours(net, tmp_path):
    folder = write_colours(tmp_path / "colours")
    (folder / "red/broken.png").write_bytes(b"")
    (folder / "green").rename(folder / "yellow")
    check = core.check_preprocessing(core.import_network(net, COLOURS, "imagenet"), folder)
    assert (check.best.name, check.best.right, check.pictures) == ("bytes, BGR", 8, 8)
    assert (check.current.name, len(check.trials)) == ("imagenet, RGB", 10)
    assert (check.unmatched, len(check.failures)) == (("yellow",), 1)
    assert check.proposed(guessed=False).model.predict(folder / "blue/0.png").label == "blue"
    assert "Rejected: imagenet, RGB" in check.conclusion()


def test_a_surer_trial_that_is_no_more_often_right_does_not_win(net, tmp_path):
    model = core.import_network(net, COLOURS, mean=(1.1, 1.1, 1.1), bgr=True)
    check = core.check_preprocessing(model, write_colours(tmp_path / "colours"))
    assert check.trials[1].probability > check.current.probability
    assert check.proposed(guessed=True) is check.best is check.current

    surer = replace(check, trials=check.trials[1:])
    assert surer.proposed(guessed=False) is check.current
    assert surer.proposed(guessed=True) is surer.best


def test_labels_in_the_wrong_order_get_no_proposal(net, tmp_path):
    model = core.import_network(net, ("green", "blue", "red"), "bytes")
    check = core.check_preprocessing(model, write_colours(tmp_path / "colours"))
    assert check.proposed(guessed=True) is check.current
    assert "order of the labels" in check.conclusion()


def test_folders_that_name_no_class_are_refused_with_a_cure(net, tmp_path):
    with pytest.raises(core.DatasetError, match=r"such as 'blue'.*give the network's labels"):
        core.check_preprocessing(core.import_network(net, None, "unit"), write_colours(tmp_path))


def test_imagenet_scaling_is_rejected_for_squeezenet(test_data, caltech, monkeypatch):
    monkeypatch.setattr(checking, "MOST_PICTURES", 8)
    files = (test_data / "networks" / name for name in ("SqueezeNet_fp16.onnx", "Labels.json"))
    check = core.check_preprocessing(core.import_network(*files, "imagenet"), caltech)
    assert check.rejects_current
    assert check.current.right == 0
    assert (check.best.preprocessing.scale, check.best.preprocessing.bgr) == (255, True)
