import json
import re

import numpy as np
import pytest
from safetensors.numpy import save_file

import core
from core.importing import converting
from core.importing.presets import preset_name

pytestmark = pytest.mark.usefixtures("in_process")

SIZE = (13, 18)
IMAGE = np.random.default_rng(1).random((*SIZE, 3), np.float32)
TIMM = {
    "architecture": "resnet18",
    "model_args": {"num_classes": 2, "in_chans": 3, "global_pool": "avg"},  # As timm saves them.
    "label_names": ["n1", "n2"],
    "label_descriptions": {"n1": "cat", "n2": "dog"},
    "pretrained_cfg": {"input_size": [3, *SIZE], "mean": [0] * 3, "std": [1] * 3, "crop_pct": 0.9},
}


class SlowResNet:
    """Draws each weight as the picture reaches it, and computes by loops."""

    def __init__(self):
        self.weights, self.rng = {}, np.random.default_rng(0)

    def drawn(self, name, *shape, low=-0.5):
        self.weights[name] = self.rng.uniform(low, low + 1, shape).astype(np.float32)
        return self.weights[name]

    def windows(self, x, side, stride, pad, fill, function):
        x = np.pad(x, [(0, 0), pad, pad], constant_values=fill)
        rows, columns = (range(0, length - side + 1, stride) for length in x.shape[1:])
        values = [[function(x[:, r : r + side, c : c + side]) for c in columns] for r in rows]
        return np.moveaxis(np.array(values), 2, 0)

    def unit(self, conv, norm, x, out, side, stride=1, groups=1):
        w = self.drawn(f"{conv}.weight", out, len(x) // groups, side, side)

        def sums(patch):
            parts = np.split(patch, groups)
            return [(w[n] * parts[n * groups // out]).sum() for n in range(out)]

        x = self.windows(x, side, stride, (side // 2,) * 2, 0, sums).T
        x = x - self.drawn(f"{norm}.running_mean", out)
        x = x / np.sqrt(self.drawn(f"{norm}.running_var", out, low=1) + 1e-5)
        return (x * self.drawn(f"{norm}.weight", out, low=0.5) + self.drawn(f"{norm}.bias", out)).T

    def logits(self, bottleneck, deep):
        x = IMAGE.transpose(2, 0, 1)
        if deep:
            x = relu(self.unit("conv1.0", "conv1.1", x, 2, 3, 2))
            x = relu(self.unit("conv1.3", "conv1.4", x, 2, 3))
            x = relu(self.unit("conv1.6", "bn1", x, 4, 3))
        else:
            x = relu(self.unit("conv1", "bn1", x, 4, 7, 2))
        x = self.windows(x, 3, 2, (1, 1), -np.inf, lambda patch: patch.max((1, 2)))
        for name, out, stride in (("layer1.0", 4, 1), ("layer2.0", 6, 2), ("layer2.1", 6, 1)):
            steps = [(out, 3, stride), (out, 3)]
            if bottleneck:
                steps = [(4, 1), (4, 3, stride, 2 if deep else 1), (out, 1)]
            y = x
            for n, step in enumerate(steps, 1):
                y = self.unit(f"{name}.conv{n}", f"{name}.bn{n}", relu(y), *step)
            if deep:
                y = y * self.gate(f"{name}.se", y.mean((1, 2)))[:, None, None]
            if stride > 1 and deep:
                x = self.windows(x, 2, 2, (0, 1), np.nan, lambda patch: np.nanmean(patch, (1, 2)))
                x = self.unit(f"{name}.downsample.1", f"{name}.downsample.2", x, out, 1)
            elif stride > 1:
                x = self.unit(f"{name}.downsample.0", f"{name}.downsample.1", x, out, 1, 2)
            x = relu(x + y)
        return self.drawn("fc.weight", 2, 6) @ x.mean((1, 2)) + self.drawn("fc.bias", 2)

    def gate(self, name, x):
        for part, out, after in (("fc1", 2, relu), ("fc2", len(x), lambda v: 1 / (1 + np.exp(-v)))):
            weights = self.drawn(f"{name}.{part}.weight", out, len(x), 1, 1)[..., 0, 0]
            x = after(weights @ x + self.drawn(f"{name}.{part}.bias", out))
        return x


def relu(x):
    return np.maximum(x, 0)


def write(folder, weights, config):
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config), "utf-8")
    return folder


@pytest.mark.parametrize(("bottleneck", "deep"), [(False, False), (True, False), (True, True)])
def test_a_timm_folder_computes_what_the_loops_do(bottleneck, deep, tmp_path):
    slow = SlowResNet()
    logits = slow.logits(bottleneck, deep)
    model = core.import_network(write(tmp_path, slow.weights, TIMM))
    assert not model.network.obstacle
    expected = dict(zip(("cat, n1", "dog, n2"), logits, strict=True))
    assert model.predict(IMAGE).scores == pytest.approx(expected, abs=1e-4)
    assert (model.network.input.shape, model.network.input.crop) == ((*SIZE, 3), 0.9)


def as_transformers_names(name):
    for old, new in (
        (r"^conv1", "resnet.embedder.embedder.convolution"),
        (r"^bn1", "resnet.embedder.embedder.normalization"),
        (r"^layer(\d)", lambda m: f"resnet.encoder.stages.{int(m[1]) - 1}.layers"),
        (r"\.conv(\d)", lambda m: f".layer.{int(m[1]) - 1}.convolution"),
        (r"\.bn(\d)", lambda m: f".layer.{int(m[1]) - 1}.normalization"),
        ("downsample.0", "shortcut.convolution"),
        ("downsample.1", "shortcut.normalization"),
        ("^fc", "classifier.1"),
    ):
        name = re.sub(old, new, name)
    return name


def test_a_transformers_folder_computes_the_same(tmp_path):
    slow = SlowResNet()
    cat, dog = slow.logits(True, False)
    weights = {as_transformers_names(name): each for name, each in slow.weights.items()}
    write(tmp_path, weights, {"model_type": "resnet", "id2label": {"1": "dog", "0": "cat"}})
    processor = {"size": {"height": SIZE[0], "width": SIZE[1]}, "do_normalize": False}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(processor), "utf-8")
    scores = core.import_network(tmp_path).predict(IMAGE).scores
    assert scores == pytest.approx({"cat": cat, "dog": dog}, abs=1e-4)


def test_what_cannot_be_built_exactly_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(converting, "find_spec", lambda _: None)
    slow = SlowResNet()
    slow.logits(False, False)
    whole = slow.weights

    def without(start):
        return {name: each for name, each in whole.items() if not name.startswith(start)}

    for weights, config, cause in (
        (whole, {"model_type": "vit"}, r"is a 'vit' network.*pip install \"hmax-explorer\[torch\]"),
        (whole, {"model_type": "detr", "architectures": ["Detector"]}, "no picture classifier"),
        (whole, TIMM | {"architecture": "resnetaa50"}, "'resnetaa50' network"),
        (whole, TIMM | {"model_args": {"output_stride": 8}}, "needs PyTorch"),
        (whole, TIMM | {"model_args": {"global_pool": "max"}}, "needs PyTorch"),
        (whole, TIMM | {"pretrained_cfg": 3}, "settings that make no sense"),
        (whole | {"extra": whole["fc.bias"]}, TIMM, r"no ResNet uses \(extra\)"),
        (without("fc"), TIMM, "is no classifier"),
        (without("layer2.1.bn2"), TIMM, "missing weights"),
    ):
        with pytest.raises(core.NetworkError, match=cause):
            core.import_network(write(tmp_path, weights, config))
    path = tmp_path / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(core.FileError, match=r"model\.safetensors: is cut off"):
        core.import_network(tmp_path)
    path.rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(core.NetworkError, match="checkpoint is never opened"):
        core.import_network(tmp_path)
    for name in ("a.onnx", "b.onnx"):
        (tmp_path / name).touch()
    with pytest.raises(core.NetworkError, match=r"2 \.onnx files; choose one"):
        core.import_network(tmp_path)


def test_resnet18_from_the_hub_knows_the_kitten(test_data):
    name = "timm/resnet18.a1_in1k"
    try:
        model = core.import_network(name, test_data / "networks/Labels.txt")
    except core.DownloadError as error:
        pytest.skip(f"the hub's ResNet-18 cannot be had: {error}")
    assert model.predict(test_data / "networks/kitten_224.png").label == "tabby, tabby cat"
    assert preset_name(model.network.preprocessing) == "imagenet"
    assert (model.network.input.shape, model.network.input.crop) == ((224, 224, 3), 0.95)
