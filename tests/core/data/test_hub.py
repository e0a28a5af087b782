"""The real hub library, against a hub on this computer."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import onnx
import pytest

import core
from core import Cancelled, DownloadError
from core.data import hub
from explorer.cli import main
from tests.networks import COLOURS, colour_network, import_in_process

NAME = "some/model"


def digest(value):
    return hashlib.sha1(repr(value).encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        server.asked.append((path, self.headers["User-Agent"]))
        files, name = server.files, path.partition("/resolve/")[2].partition("/")[2]
        if f"{NAME}/tree/" in path:
            entries = [{"path": n, "size": len(d), "oid": digest(d)} for n, d in files.items()]
            body = json.dumps([{"type": "file", **each} for each in entries])
        else:
            body = files.get(name) or json.dumps({"id": NAME, "sha": digest(files)})
        self.send_response(200 if NAME in path else 401)
        self.send_header("ETag", f'"{digest(body)}"')
        self.send_header("X-Repo-Commit", digest(files))
        self.send_header("Content-Length", len(body))
        self.end_headers()
        if self.command == "GET" and server.stalls and name == "weights":
            server.stalled.set()
            server.finished.wait()
        elif self.command == "GET":
            self.wfile.write(body.encode("latin-1"))

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.files = {"config.json": "old names", "weights": "old weights", "other": "unwanted"}
        http.asked, http.stalls = [], False
        http.stalled, http.finished = threading.Event(), threading.Event()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hf/hub"))
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        monkeypatch.chdir(tmp_path)
        thread = threading.Thread(target=http.serve_forever, args=(0.01,))
        thread.start()
        yield http
        http.finished.set()
        http.shutdown()
        thread.join()


def fetch(name=NAME, **options):
    folder = hub.model_folder(name, ["config.json", "absent"], lambda *_: ["weights"], **options)
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


def test_files_are_fresh_and_of_one_revision_and_serve_offline(server, monkeypatch):
    monkeypatch.setenv("AI_AGENT", "some-tool")
    assert fetch() == {"config.json": "old names", "weights": "old weights"}
    server.files = new = {"config.json": "new names", "weights": "new weights"}
    assert fetch() == new
    # With its telemetry on, the library also names PyTorch and the user's tools here.
    assert all(NAME in path and agent.count(";") == 2 for path, agent in server.asked)
    server.asked.clear()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert fetch() == new
    with pytest.raises(DownloadError, match=r"some/other: .*HF_HUB_OFFLINE"):
        fetch("some/other")
    assert server.asked == []


def test_a_models_own_onnx_file_is_taken_with_its_weights_and_configs(server, monkeypatch):
    import_in_process(monkeypatch)
    apart = {"save_as_external_data": True, "location": "model.onnx_data", "size_threshold": 0}
    onnx.save(colour_network(), "model.onnx", **apart)
    server.files = {f"onnx/{p}": p.read_bytes().decode("latin-1") for p in Path().glob("model.*")}
    server.files |= {"onnx/model_int8.onnx": "unwanted", "model.safetensors": "unwanted"}
    server.files["config.json"] = json.dumps({"id2label": dict(enumerate(COLOURS))})
    server.files["preprocessor_config.json"] = json.dumps({"do_normalize": False})
    assert core.import_network(NAME).task().classes == COLOURS
    assert not any("int8" in path or "safetensors" in path for path, _ in server.asked)


def test_a_stalled_download_can_be_cancelled_and_leaves_no_litter(server, tmp_path):
    def cancel(_):
        if server.stalled.is_set():
            raise Cancelled

    server.stalls = True
    with pytest.raises(Cancelled):
        fetch(progress=cancel)
    assert not list(tmp_path.rglob("*.incomplete"))


def test_each_refusal_names_the_model_and_its_cause(server, monkeypatch):
    with pytest.raises(DownloadError, match=r"some/other: .*no model that the hub offers"):
        fetch("some/other")
    monkeypatch.setattr(hub, "MOST_BYTES", 5)
    with pytest.raises(DownloadError, match=r"some/model: .*the limit is"):
        fetch()
    assert not any(path.endswith("weights") for path, _ in server.asked)


@pytest.mark.parametrize("path", ["./clients/acme-scan", "here/acme-scan", "clients/acme.onnx"])
def test_a_missing_path_is_never_sent_to_the_hub(server, path, capsys):
    Path("here").mkdir()
    for load in (core.import_network, core.Outliner.load):
        for source in (path, Path(path)):
            with pytest.raises(core.FileError, match="no such file"):
                load(source)
    assert main(["import-network", path, "-o", "net.hmax"]) == 1
    assert "no such file" in capsys.readouterr().err
    assert server.asked == []


def test_an_address_names_a_model_even_beside_a_folder_of_that_name(server):
    Path("some").mkdir()
    assert hub.hub_name(NAME) is None
    assert hub.hub_name(f"https://huggingface.co/{NAME}/tree/main") == NAME
