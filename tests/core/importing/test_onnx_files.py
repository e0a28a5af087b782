import io
import re
import zipfile

import onnx
import pytest

import core
from core.importing import onnx_files
from tests.networks import colour_network

pytestmark = pytest.mark.usefixtures("in_process")

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"


def refusal(path, **options):
    with pytest.raises(core.FileError) as caught:
        core.import_network(path, preset="bytes", **options)
    assert str(caught.value).startswith(str(path.parent))
    return str(caught.value)


def checkpoint():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("net/data.pkl", b"")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("net.onnx", b"", "is empty"),
        ("net.onnx", POINTER, "Git LFS pointer"),
        ("net.onnx", b"<!DOCTYPE html><p>", "web page"),
        ("net.onnx", b"some words", "not an ONNX file"),
        ("net.onnx", checkpoint(), "PyTorch checkpoint.*torch.onnx.export"),
        ("net.pth", b"\x80\x04", "PyTorch checkpoint"),
        ("net.h5", b"\x89HDF", "tf2onnx"),
        ("model.safetensors", b"\x10\0", "choose its folder"),
    ],
)
def test_a_file_that_is_no_network_is_refused_with_a_cure(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert re.search(f"{name}: .*{cause}", refusal(tmp_path / name))


def test_a_file_cut_off_anywhere_says_so(net):
    whole = net.read_bytes()
    for length in range(1, len(whole)):
        net.write_bytes(whole[:length])
        assert "cut off" in refusal(net)


def test_a_missing_file_is_not_looked_for_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(core.NetworkError, match=r"net\.onnx: could not be read"):
        core.import_network("models/net.onnx")


@pytest.fixture
def apart(tmp_path):
    """A network with its weights in a second file."""
    (tmp_path / "in").mkdir()
    path = tmp_path / "in/net.onnx"
    onnx.save(colour_network(), path, save_as_external_data=True, location="w", size_threshold=0)
    return path


def test_weights_in_a_second_file_are_read(apart):
    read, made = onnx_files.read_onnx(apart).graph, colour_network().graph
    assert read.initializer == made.initializer


def test_a_second_file_must_be_there_and_whole(apart):
    second = apart.with_name("w")
    second.write_bytes(second.read_bytes()[:-1])
    assert "'w', which is cut off" in refusal(apart)
    second.write_bytes(POINTER)
    assert "w: is a Git LFS pointer" in refusal(apart)
    second.unlink()
    assert "missing its weights: put 'w' beside it" in refusal(apart)


@pytest.mark.parametrize("way", ["relative", "absolute"])
def test_weights_outside_the_folder_are_not_read(apart, way, tmp_path):
    outside = apart.with_name("w").rename(tmp_path / "w")
    proto = onnx.load(apart, load_external_data=False)
    for tensor in proto.graph.initializer:
        tensor.external_data[0].value = "../w" if way == "relative" else str(outside)
    apart.write_bytes(proto.SerializeToString())
    assert "outside its own folder" in refusal(apart)


def test_emptied_weights_are_named(net):
    proto = colour_network()
    proto.graph.initializer[0].ClearField("raw_data")
    onnx.save(proto, net)
    assert "missing weights: 'filters'" in refusal(net)


def test_each_limit_is_stated(net, monkeypatch):
    onnx.save(colour_network((4000, 30)), net)
    assert "30×4000 pixels; the limit is 2,048 a side" in refusal(net)
    proto = colour_network(("height", "width"))
    proto.graph.node[0].attribute.append(onnx.helper.make_attribute("pads", [5000] * 4))
    onnx.save(proto, net)
    assert "needs 2.5 GB of memory for a picture of 224×224; the limit is 2 GB" in refusal(net)
    monkeypatch.setattr(onnx_files, "MOST_BYTES", 100)
    assert "MB; the limit is" in refusal(net)


@pytest.mark.parametrize(("name", "cause"), [("candy", "classifier"), ("iris", "picture")])
def test_real_networks_of_other_kinds_are_refused(test_data, name, cause):
    assert re.search(f"{name}.onnx: .* no .*{cause}", refusal(test_data / f"networks/{name}.onnx"))
