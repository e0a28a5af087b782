import os
import signal
import time

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image

import core
from core.importing import opening
from core.importing.sources import NetworkSource
from tests.networks import COLOURS, colour_network

RED = np.full((5, 5, 3), (200, 0, 0), np.uint8)


def test_an_imported_model_needs_its_source_no_more(net, tmp_path):
    core.import_network(net, COLOURS, "bytes", bgr=True, crop=0.5).save(tmp_path / "net.hmax")
    net.unlink()
    model = core.Model.load(tmp_path / "net.hmax")
    assert model.score(RED, classes=("red", "blue")) == pytest.approx((200 - 20) / 20)
    assert (model.network.input.shape, model.network.input.crop) == ((12, 16, 3), 0.5)


class Crashing(NetworkSource):
    def graph(self, size):
        os.kill(os.getpid(), signal.SIGTERM)


class Endless(NetworkSource):
    def graph(self, size):
        time.sleep(1000)


def test_a_crash_costs_only_a_message(net, monkeypatch):
    monkeypatch.setattr(opening, "file_source", lambda *_: Crashing("net", net))
    with pytest.raises(core.NetworkError, match=r"net\.onnx: crashed onnxruntime"):
        core.import_network(net)


def test_a_network_that_never_ends_can_be_cancelled(net, monkeypatch):
    def cancel(_):
        raise core.Cancelled

    monkeypatch.setattr(opening, "file_source", lambda *_: Endless("net", net))
    with pytest.raises(core.Cancelled):
        core.import_network(net, progress=cancel)


@pytest.mark.usefixtures("in_process")
class TestSettings:
    def test_the_scaling_is_never_guessed(self, net):
        with pytest.raises(core.UsageError, match=r"--check FOLDER, or give --preset"):
            core.import_network(net, bgr=True, crop=0.9)
        assert core.import_network(net, preset="unit").task().classes == ("0", "1", "2")

    @pytest.mark.filterwarnings("error")
    def test_the_files_metadata_give_labels_and_preprocessing(self, net):
        names = "{0: 'red', 1: 'green', 2: 'blue'}"
        onnx.save(colour_network(names=names, **{"Image.BitmapPixelFormat": "Bgr8"}), net)
        assert core.import_network(net).predict(RED).label == "red"
        assert core.import_network(net, bgr=False).predict(RED).label == "blue"
        assert core.import_network(net, ["a", "b", "c"]).predict(RED).label == "a"

    @pytest.mark.parametrize(
        ("settings", "value"),
        [
            ({"preset": "caffe"}, 200 - 123.68),
            ({"preset": "bytes", "mean": (10, 0, 0), "bgr": True}, 190),
            ({"mean": (100, 0, 0), "std": (2, 1, 1), "bgr": True}, 50),
            ({"mean": (0.2, 0, 0), "std": (0.01, 1, 1), "bgr": True}, (200 / 255 - 0.2) / 0.01),
        ],
    )
    def test_the_network_gets_the_values_asked_for(self, net, settings, value):
        scores = core.import_network(net, COLOURS, **settings).predict(RED).scores
        assert scores["red"] == pytest.approx((value - 20) / 20, abs=1e-4)

    def test_only_a_network_of_any_size_takes_another(self, net):
        with pytest.raises(core.NetworkError, match="12 pixels high"):
            core.import_network(net, preset="unit", size=(9, 9))
        onnx.save(colour_network(("height", "width")), net)
        assert core.import_network(net, preset="unit", size=(9, 7)).network.input.shape == (9, 7, 3)

    @pytest.mark.parametrize(
        ("settings", "cause"),
        [
            ({"preset": "usual"}, "choose from imagenet, signed"),
            ({"preset": "imagenet", "mean": (120, 120, 120)}, "leave the preset out"),
            ({"std": (1, 0, 1)}, "above 0"),
            ({"crop": 2}, "crop"),
            ({"crop": 1, "stretch": True}, "not both"),
            ({"filter": "sharp"}, "choose from bilinear"),
            ({"preset": "unit", "labels": ["a", "b"]}, "names 2 classes, and the network has 3"),
        ],
    )
    def test_settings_that_cannot_work_are_refused(self, net, settings, cause):
        with pytest.raises(core.UsageError, match=cause):
            core.import_network(net, **settings)

    def test_squeezenet_knows_the_kitten_and_the_fish(self, test_data):
        folder = test_data / "networks"
        model = core.import_network(
            folder / "SqueezeNet_fp16.onnx", folder / "Labels.txt", "bytes", bgr=True
        )
        kitten = model.predict(folder / "kitten_224.png")
        assert (kitten.label, round(kitten.probability, 2)) == ("tabby, tabby cat", 0.93)
        assert model.predict(folder / "fish.png").label == "tench, Tinca tinca"

    @pytest.mark.filterwarnings("error")
    def test_mnist_answers_as_onnxruntime_does(self, test_data):
        network, picture = test_data / "networks/mnist.onnx", test_data / "networks/mnist_28.png"
        pixels = np.asarray(Image.open(picture).convert("L"), np.float32)[None, None]
        (logits,) = onnxruntime.InferenceSession(network).run(None, {"Input3": pixels})[0]
        scores = core.import_network(network).predict(picture).scores
        assert list(scores.values()) == pytest.approx(logits, rel=1e-5, abs=1e-3)

    def test_a_pytorch_module_is_imported_and_left_as_it_was(self):
        torch = pytest.importorskip("torch", reason="PyTorch is no dependency")
        nn = torch.nn
        module = nn.Sequential(
            *(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Dropout()),
            *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 3)),
        )
        model = core.import_network(module, preset="unit", size=(10, 12))
        assert all(part.training for part in module.modules())
        image = np.random.default_rng(0).random((10, 12), np.float32)
        logits = module.eval()(torch.tensor(image)[None, None])[0].tolist()
        assert list(model.predict(image).scores.values()) == pytest.approx(logits, abs=1e-5)


def test_what_is_no_network_is_refused():
    with pytest.raises(core.UsageError, match=r"torch\.nn\.Module, not dict"):
        core.import_network({})
