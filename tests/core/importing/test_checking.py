import unicodedata
from dataclasses import replace

import numpy as np
import onnx
import pytest
from PIL import Image

import core
from core.importing import checking
from core.importing.presets import PRESETS
from core.reports.shortcuts import save_shortcuts_report
from core.shortcuts.findings import Shortcuts
from explorer.cli import main
from tests.networks import COLOURS, stripe_network, write_colours, write_stripes

pytestmark = pytest.mark.usefixtures("in_process")


def test_the_check_finds_the_scaling_and_the_order_of_colours(net, tmp_path):
    folder = write_colours(tmp_path / "colours")
    (folder / "red/broken.png").write_bytes(b"")
    (folder / "green").rename(folder / "yellow")
    check = core.check_preprocessing(core.import_network(net, COLOURS, "imagenet"), folder)
    assert (check.best.name, check.best.right, check.pictures) == ("bytes, BGR", 8, 8)
    assert (check.current.name, len(check.trials)) == ("imagenet, RGB", 10)
    assert (check.unmatched, len(check.failures)) == (("yellow",), 1)
    assert check.proposed.model.predict(folder / "blue/0.png").label == "blue"
    assert "Rejected: imagenet, RGB" in check.conclusion()


def test_a_report_states_the_preprocessing(net, tmp_path):
    model = core.import_network(net, COLOURS, "bytes", bgr=True)
    save_shortcuts_report(Shortcuts(model, model.task().name, tmp_path, 0, ()), tmp_path / "r.html")
    assert "stretched; bytes, BGR" in (tmp_path / "r.html").read_text("utf-8")


def test_a_surer_trial_that_is_no_more_often_right_does_not_win(net, tmp_path):
    model = core.import_network(net, COLOURS, mean=(1.1, 1.1, 1.1), bgr=True)
    check = core.check_preprocessing(model, write_colours(tmp_path / "colours"))
    assert check.trials[1].probability > check.current.probability
    assert check.proposed is check.best is check.current

    surer = replace(check, trials=(*check.trials[1:], check.current))
    assert surer.proposed is check.current
    assert replace(surer, current=None).proposed is surer.best


def test_a_lead_that_may_be_luck_does_not_displace_the_more_usual_scaling():
    def trial(name, *probabilities):
        return checking.PreprocessingTrial(
            name, PRESETS[name], None, 3, np.array(probabilities), ()
        )

    usual = trial("imagenet", 0.9, 0.6, 0.8)
    assert checking._ranked([usual, trial("unit", 0.7, 0.9, 0.8)])[0] is usual
    ranked = checking._ranked([usual, trial("unit", 0.9, 0.66, 0.82)])  # By 1.5 standard errors.
    said = checking.PreprocessingCheck(ranked, None, 3, 0.1, (), ()).conclusion()
    assert all(x in said for x in ("cannot settle", "usual of them: imagenet", "give --preset"))
    assert checking._ranked([usual, trial("unit", 0.95, 0.7, 0.9)])[0].name == "unit"


def test_labels_in_the_wrong_order_are_offered_the_order_that_fits(tmp_path):
    names = ("ant", "bee", "cat", "dog", "eel")
    onnx.save(stripe_network(5), net := tmp_path / "net.onnx")
    folder, swapped = write_stripes(tmp_path / "set", names, 7), ("ant", "dog", "cat", "bee", "eel")
    check = core.check_preprocessing(core.import_network(net, swapped, "unit"), folder)
    assert (check.order, check.conclusive, check.proposed) == (names, False, check.current)
    with pytest.raises(core.UsageError, match=r"another order \(ant, bee, cat.*--order answers"):
        core.import_network(net, swapped, "unit", check=folder)
    model = core.import_network(net, swapped, "unit", check=folder, order="answers")
    assert model.task().classes == names


@pytest.mark.parametrize(
    "names",
    [[str(n) for n in range(12)], ["Zebra", "ant", "é", "f"], ["a", "e\u0301", "f"]],
)
def test_folders_name_the_classes_as_image_folder_sorts_them(names, tmp_path):
    onnx.save(stripe_network(len(names)), net := tmp_path / "net.onnx")
    folder = write_stripes(tmp_path / "set", sorted(names), 3)
    model = core.import_network(net, preset="unit", check=folder)
    assert model.task().classes == tuple(unicodedata.normalize("NFC", n) for n in sorted(names))


def test_folders_that_were_numbered_by_output_are_not_called_conclusive(tmp_path):
    names = tuple(map(str, range(12)))
    onnx.save(stripe_network(12), net := tmp_path / "net.onnx")
    folder = write_stripes(tmp_path / "set", names, 1)
    with pytest.raises(core.UsageError, match=r"another order \(0, 1, 2, 3,"):
        core.import_network(net, check=folder)


def test_the_check_finds_a_crop_that_nothing_states(net, tmp_path):
    for path in write_colours(tmp_path / "set").rglob("*.png"):
        wide = np.full((12, 48, 3), (0, 70, 0), np.uint8)  # Green, but for the middle.
        wide[:, 14:34] = np.asarray(Image.open(path))[:12]
        Image.fromarray(wide if path.stem < "2" else wide[:, 16:32]).save(path)
    model = core.import_network(net, COLOURS, check=tmp_path / "set")
    assert model.network.input.crop is not None
    assert model.predict(tmp_path / "set/red/0.png").label == "red"
    assert (
        core.import_network(net, COLOURS, check=tmp_path / "set", stretch=True).network.input.crop
        is None
    )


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


def test_classes_that_folders_named_stay_named_in_the_order_of_the_answers(tmp_path, capsys):
    onnx.save(stripe_network(5), net := tmp_path / "net.onnx")
    names = ("ant", "dog", "cat", "bee", "eel")
    folder, model = write_stripes(tmp_path / "set", names, 7), tmp_path / "net.hmax"
    options = ["--preset", "unit", "--check", str(folder), "--order", "answers"]
    assert main(["import-network", str(net), "-o", str(model), *options]) == 0
    assert core.Model.load(model).task().classes == names
    assert "only numbers" not in capsys.readouterr().err
