"""Preprocessing as each library's files state it."""

import json

import onnx
import pytest

import core
from core.families.onnx.metadata import Metadata, write_metadata
from core.families.onnx.preprocessing import Preprocessing
from core.imaging.resizing import Resizing
from core.importing.configs import from_configs
from core.importing.presets import describe_scaling
from tests.networks import COLOURS, colour_network

pytestmark = pytest.mark.usefixtures("in_process")

SIGNED = {"image_mean": [0.5] * 3, "image_std": 0.5}
CENTRE, SQUASH = Resizing("bicubic", floor=True), Resizing("bicubic", squash=True, floor=True)


@pytest.mark.parametrize(
    ("kind", "settings", "side", "framing"),
    [
        ("ViT", {"size": 224.0}, 224, (None, Resizing())),
        ("ViT", {"size": {"height": 9, "width": 9}, "resample": 0}, 9, (None, Resizing("nearest"))),
        ("ConvNext", {"size": 224, "crop_pct": 0.95}, 224, (224 / 235, CENTRE)),
        ("ConvNext", {"size": {"shortest_edge": 384}}, 384, (None, Resizing("bicubic"))),
        ("DeiT", {"size": 256, "crop_size": 224}, 224, (0.875, SQUASH)),
        ("Beit", {"size": 224, "crop_size": 200}, 224, (None, Resizing("bicubic"))),
        ("Bit", {"size": {"shortest_edge": 256}, "crop_size": 224}, 224, (0.875, CENTRE)),
        ("Levit", {"size": 224, "crop_size": 224}, 224, (0.875, CENTRE)),
        ("PoolFormer", {"size": 224, "crop_size": 224}, 224, (224 / 248, CENTRE)),
        ("Bit", {"size": 200, "crop_size": 224}, 224, "pad pictures"),
    ],
)
def test_each_processor_frames_pictures_in_its_own_way(kind, settings, side, framing):
    stated = from_configs({}, SIGNED | settings | {"image_processor_type": f"{kind}ImageProcessor"})
    assert (stated.size, stated.framing) == ((side, side), framing)


def test_a_processor_without_a_name_is_known_by_its_model():
    stated = from_configs({"model_type": "vit"}, SIGNED | {"size": 224})
    assert stated.framing == (None, Resizing("bilinear"))


@pytest.mark.parametrize(
    ("settings", "scaling"),
    [
        (SIGNED, "signed, RGB"),
        ({"do_normalize": False, "do_rescale": False}, "bytes, RGB"),
        ({"do_normalize": False, "do_flip_channels": True}, "unit, BGR"),
        ({"feature_extractor_type": "MobileViTFeatureExtractor"}, "unit, BGR"),
        ({"do_normalize": False, "rescale_factor": 2 / 255, "rescale_offset": True}, "signed, RGB"),
        (SIGNED | {"include_top": True}, "0 to 1, mean 0.5 0.5 0.5, std 0.25 0.25 0.25, RGB"),
        ({"size": 224}, None),
    ],
)
def test_a_processors_scaling_is_read_and_never_made_up(settings, scaling):
    stated = from_configs({}, settings).scaling
    assert (stated and describe_scaling(stated, 3)) == scaling


@pytest.mark.parametrize("named", ["", "onnx", "onnx/model.onnx"])
def test_configs_beside_or_above_a_graph_count(named, tmp_path):
    (tmp_path / "onnx").mkdir()
    onnx.save(colour_network(("height", "width")), tmp_path / "onnx/model.onnx")
    for litter in ("._model.onnx", "onnx/._model.onnx", "onnx/model_quantized.onnx"):
        (tmp_path / litter).write_bytes(b"\0")
    config = {"id2label": dict(enumerate(COLOURS)), "problem_type": "multi_label_classification"}
    (tmp_path / "config.json").write_text(json.dumps(config), "utf-8")
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(SIGNED | {"size": 8.0}), "utf-8")
    model = core.import_network(tmp_path / named)
    assert (model.task().classes, model.task().multi_label) == (COLOURS, True)
    assert (model.network.input.shape, model.network.preprocessing.std) == ((8, 8, 3), (0.5,) * 3)


def test_the_config_of_another_network_states_nothing(net, tmp_path):
    config = {"architecture": "resnet18", "num_classes": 1000, "mean": [0.5], "std": [0.5]}
    (tmp_path / "config.json").write_text(json.dumps(config), "utf-8")
    with pytest.raises(core.UsageError, match="does not say how to scale"):
        core.import_network(net)


def test_a_framing_that_cannot_be_copied_is_refused_until_another_is_chosen(net, tmp_path):
    config = {"architecture": "vit", "mean": [0.5], "std": [0.5], "crop_mode": "border"}
    (tmp_path / "config.json").write_text(json.dumps(config), "utf-8")
    with pytest.raises(core.UsageError, match=r"ask to pad pictures.*--stretch"):
        core.import_network(net)
    assert core.import_network(net, stretch=True).network.input.crop is None


def test_ultralytics_metadata_give_the_size_the_crop_and_the_scaling(net):
    onnx.save(colour_network(("h", "w"), imgsz="[10, 10]", task="classify"), net)
    wanted = Preprocessing(size=(10, 10), crop=1, resizing=Resizing("bilinear"))
    assert core.import_network(net).network.preprocessing == wanted
    onnx.save(colour_network(imgsz="[10, 10]", task="detect"), net)
    with pytest.raises(core.NetworkError, match="its task is 'detect'"):
        core.import_network(net)


def test_custom_visions_files_give_the_crop_the_scaling_and_the_names(net, tmp_path):
    metadata = {
        "CustomVision.Preprocess.CropMethod": "FullImageShorterSide",
        "CustomVision.Preprocess.NormalizeMean": "[0.0, 0.0, 0.0]",
        "CustomVision.Preprocess.NormalizeStd": "[1.0, 1.0, 1.0]",
        "Image.BitmapPixelFormat": "Rgb8",
        "Image.NominalPixelRange": "Normalized_0_1",
    }
    (tmp_path / "metadata_properties.json").write_text(json.dumps(metadata), "utf-8")
    (tmp_path / "labels.txt").write_text("\n".join(COLOURS), "utf-8")
    (tmp_path / "classes.txt").write_text("some\nother\nlist", "utf-8")
    model = core.import_network(net)
    assert (model.task().classes, model.network.input.crop) == (COLOURS, 1)
    assert describe_scaling(model.network.preprocessing, 3) == "unit, RGB"


def test_a_list_beside_the_file_names_the_classes_if_it_alone_fits(net, tmp_path):
    net = net.rename(tmp_path / "model.onnx")
    (tmp_path / "labels.txt").write_text("too\nfew", "utf-8")
    (tmp_path / "Class_Names.txt").write_text("\n".join(COLOURS), "utf-8")
    model = core.import_network(net, preset="unit")
    assert (model.task().classes, model.network.name) == (COLOURS, tmp_path.name)
    (tmp_path / "labels.txt").write_text("\n".join(COLOURS[::-1]), "utf-8")
    assert core.import_network(net, preset="unit").task().classes == ("0", "1", "2")


def test_our_own_metadata_need_no_flags(net):
    wanted = Preprocessing((1, 2, 3), (4, 5, 6), 255, True, (5, 7), 0.9, SQUASH)
    write_metadata(
        proto := colour_network(("h", "w")), Metadata(("1", "10", "2"), wanted, True, 0.5)
    )
    onnx.save(proto, net)
    task = (model := core.import_network(net)).task()
    assert model.network.preprocessing == wanted
    assert (task.classes, task.multi_label, task.temperature) == (("1", "10", "2"), True, 0.5)
