from dataclasses import replace

import numpy as np
import onnx
import pytest
from PIL import Image
from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDropEvent
from PyQt6.QtTest import QTest

import core
from core.data import hub
from core.families.onnx.metadata import Metadata, write_metadata
from core.families.onnx.preprocessing import Preprocessing
from core.importing.class_names import IMAGENET_SOURCE
from explorer.panels.account.top_classes import TopClasses
from explorer.panels.account.verdict import VerdictView
from explorer.state.requests import OpenPictures
from explorer.tabs.training.importing.dialog import ImportDialog
from tests.explorer.driving import LEFT, PLAIN, click, click_row, settle, wait_until
from tests.explorer.tabs.training.steps import answer, command, open_training
from tests.networks import (
    COLOURS,
    colour_network,
    import_in_process,
    stripe_network,
    write_colours,
    write_stripes,
)


@pytest.fixture
def files(tmp_path, monkeypatch):
    import_in_process(monkeypatch)
    onnx.save(colour_network(("height", "width")), tmp_path / "net.onnx")
    (tmp_path / "names.txt").write_text("\n".join(COLOURS), "utf-8")
    write_colours(tmp_path / "colours")
    return tmp_path


def drop(window, target, path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path))])
    target.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime, LEFT, PLAIN))
    settle(window)
    return window.findChild(ImportDialog)


def answers(dialog):
    return [dialog.preview.bars.bar(row).name for row in range(dialog.preview.bars.count)]


def marked_trial(dialog):
    (row,) = dialog.trials.selected()
    return dialog.trials.bar(row).name


def retype(window, editor, text):
    editor.selectAll()
    QTest.keyClicks(editor, text)
    settle(window)


def test_from_a_dropped_file_to_a_trained_model(open_window, files, monkeypatch):
    window = open_window()
    dialog = drop(window, window, files / "net.onnx")
    assert dialog.isVisible()
    assert "does not say how to scale" in dialog.caution.text()
    assert (dialog.use_button.isEnabled(), answers(dialog)) == (False, [])
    click(dialog.more_button)
    for name in ("names.txt", "colours/blue/0.png", "colours"):
        drop(window, dialog, files / name)
    assert (answers(dialog)[0], marked_trial(dialog)) == ("blue", "bytes, BGR")
    assert "Best: bytes, BGR" in dialog.advice.text()

    click(dialog.form.order.buttons["rgb"])
    settle(window)
    assert (answers(dialog)[0], marked_trial(dialog)) == ("red", "bytes, RGB")
    click_row(dialog.trials, 0)
    click(dialog.form.fit.buttons["crop"])
    retype(window, dialog.form.sides[1], "32\r")
    assert (answers(dialog)[0], dialog.model.network.input.width) == ("blue", 32)

    answer(monkeypatch, "ask_save_path", files / "net.hmax")
    click(dialog.save_button)
    settle(window)
    click(dialog.use_button)
    settle(window)
    saved = core.Model.load(files / "net.hmax")
    assert window.session.models.current.path == files / "net.hmax"
    assert (saved.task().classes, saved.network.input.crop) == (COLOURS, 0.88)

    window.activateWindow()
    wait_until(window.isActiveWindow)
    training = open_training(window, files / "colours", monkeypatch)
    assert not training.setup.form.kernels.isVisible()
    click(training.train_button)
    settle(window)
    trained = training.model_selection
    assert trained.model.network.fingerprint == saved.network.fingerprint
    assert trained.task.held_out_accuracy == 1


def test_the_check_names_the_classes_and_its_folder_opens(open_window, files, monkeypatch):
    for number, name in enumerate(COLOURS):
        (files / "colours" / name).rename(files / f"colours/{'abc'[number]} {name}")
    window = open_window()
    window.session.go(OpenPictures((files / "colours/a red",)))
    dialog = drop(window, window, files / "net.onnx")
    assert (dialog.check_button.property("role"), dialog.form.isVisible()) == ("primary", False)
    answer(monkeypatch, "ask_folder", files / "colours")
    click(dialog.check_button)
    settle(window)
    assert answers(dialog)[0] == f"a {COLOURS[0]}"
    assert dialog.use_button.property("role") == "primary"
    click(dialog.use_button)
    settle(window)
    assert window.session.gallery.folder == files / "colours"


def test_what_is_unclear_is_asked(open_window, files, monkeypatch):
    names = sorted(f"{number}. {name}" for number, name in enumerate("abcdefghij", 1))
    (files / "names.txt").write_text("\n".join(names), "utf-8")
    proto = stripe_network(10)
    proto.graph.node.append(onnx.helper.make_node("MatMul", ["features", "weights"], ["other"]))
    proto.graph.output.insert(0, onnx.ValueInfoProto(name="other"))
    onnx.save(proto, files / "net.onnx")
    asked = answer(monkeypatch, "ask", "logits (10 numbers)")
    window = open_window()
    dialog = drop(window, window, files / "net.onnx")
    wait_until(lambda: dialog.opened)
    assert asked[0][3:] == ("other (10 numbers)", "logits (10 numbers)")

    drop(window, dialog, files / "names.txt")
    assert "'10. j' before '2. b'" in dialog.problem.text()
    click(dialog.labels.order_buttons["numbers"])
    letters = [name[-1] for name in names]
    drop(window, dialog, write_stripes(files / "stripes", letters, 2))
    assert "another order: a, j, b" in dialog.caution.text()
    assert not dialog.use_button.isEnabled()
    click(dialog.order_button)
    settle(window)
    assert dialog.model.task().classes == tuple(letters)


def test_a_multi_label_network_shows_one_label_at_a_time(open_window, files):
    Image.new("RGB", (9, 9), (90, 50, 0)).save(files / "both.png")
    model = core.import_network(files / "net.onnx", COLOURS, "caffe", multi_label=True)
    task = replace(model.task(), biases=np.array([2, 1, -2]))
    model.with_task(task).save(files / "net.hmax")
    window = open_window()
    for name in ("net.hmax", "both.png"):
        drop(window, window, files / name)
    verdict, bars = window.findChild(VerdictView), window.findChild(TopClasses)
    assert verdict.sentence.text() == "The model finds red (88%), green (73%)."
    for row, word, score in ((1, "green", "+1.00"), (2, "not blue", "−2.00")):
        click_row(bars, row)
        settle(window)
        assert (verdict.word.text(), verdict.score.text()) == (word, score)
    model.with_task(replace(task, biases=np.full(3, -1))).save(files / "none.hmax")
    drop(window, window, files / "none.hmax")
    gallery = window.session.gallery
    assert gallery.current.prediction.answer == "no label"


def test_a_timm_network_gets_imagenets_names(open_window, files, monkeypatch):
    (files / "timm").mkdir()
    (files / "net.onnx").rename(files / "timm/model.onnx")
    folders = {"timm/net.a1_in1k": files / "timm", IMAGENET_SOURCE: files / "names.txt"}
    monkeypatch.setattr(hub, "model_folder", lambda name, *_, **__: folders[name])
    answer(monkeypatch, "ask", "Download")
    window = open_window()
    command(window, "Import a Network…")
    dialog = window.findChild(ImportDialog)
    retype(window, dialog.source.lineEdit(), "timm/net.a1_in1k\r")
    assert dialog.labels.names() == COLOURS


def test_what_makes_no_sense_is_said_and_cannot_be_used(open_window, files):
    window = open_window()
    (files / "net.pt").write_bytes(b"\x80\x04")
    dialog = drop(window, window, files / "net.pt")
    assert "net.pt: is a PyTorch checkpoint" in dialog.problem.text()
    drop(window, dialog, files / "net.onnx")
    retype(window, dialog.form.mean, "0")
    retype(window, dialog.form.std, "1")
    for editor, bad, cause, good in (
        (dialog.labels.text, "a, b", "names 2 classes", "<b>, b, c"),
        (dialog.form.std, "1 x", "Deviation needs three numbers", "0.001"),
    ):
        retype(window, editor, bad)
        assert cause in dialog.problem.text()
        assert (dialog.use_button.isEnabled(), answers(dialog)) == (False, [])
        retype(window, editor, good)
        assert dialog.use_button.isEnabled()
    assert set(answers(dialog)) == {"<b>", "b", "c"}
    assert dialog.model.network.preprocessing.std == (0.001,) * 3


def test_a_size_that_is_refused_leaves_the_network_as_it_was(open_window, files, monkeypatch):
    window = open_window()
    dialog = drop(window, window, files / "net.onnx")
    click(dialog.more_button)
    for name in ("names.txt", "colours"):
        drop(window, dialog, files / name)
    monkeypatch.setattr("core.importing.onnx_files.MOST_SIDE", 300)
    model = dialog.model
    retype(window, dialog.form.sides[1], "400\r")
    assert "the limit is 300" in dialog.problem.text()
    assert dialog.form.wanted_size() == (224, 224)
    assert dialog.model is model is not None


def test_nothing_is_downloaded_without_consent(open_window, monkeypatch):
    def download(model, *_):
        raise core.DownloadError(model, "no connection")

    monkeypatch.setattr(hub, "model_folder", download)
    window = open_window()
    command(window, "Import a Network…")
    dialog = window.findChild(ImportDialog)
    for reply, problem in ((None, ""), ("Download", "some/model: no connection")):
        asked = answer(monkeypatch, "ask", reply)
        retype(window, dialog.source.lineEdit(), "some/model\r")
        wait_until(asked.__len__)
        settle(window)
        assert (len(asked), dialog.problem.text()) == (1, problem)
        assert "some/model" in asked[0][2]


def test_our_own_export_is_resized_as_its_metadata_say(open_window, files):
    stated = Preprocessing(size=(12, 16), crop=0.9)
    write_metadata(proto := colour_network(), Metadata(COLOURS, stated))
    onnx.save(proto, files / "ours.onnx")
    window = open_window()
    assert drop(window, window, files / "ours.onnx").model.network.preprocessing == stated
