import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from core import Cancelled, DownloadError, FileError
from core.data import downloads, hub

DATA = bytes(range(256)) * 40


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.path.endswith("/weights") else 404)
        self.send_header("ETag", f'"{hashlib.sha256(DATA).hexdigest()}"')
        self.send_header("Content-Length", len(DATA))
        self.end_headers()

    def do_GET(self):
        server = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.starts.append(start)
        start *= server.honours_ranges
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(DATA) - start)
        self.end_headers()
        self.wfile.write(server.content[start : server.end])
        if server.stalls:
            server.finished.wait()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A hub on this computer, with one file for any model."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        vars(http).update(starts=[], content=DATA, end=None, honours_ranges=True, stalls=False)
        http.finished = threading.Event()
        address = f"http://127.0.0.1:{http.server_port}/{{repo_id}}/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(downloads, "RETRY_SECONDS", (0,))
        monkeypatch.setenv("HMAX_EXPLORER_HOME", str(tmp_path / "home"))
        thread = threading.Thread(target=http.serve_forever, args=(0.01,))
        thread.start()
        yield http
        http.finished.set()
        http.shutdown()
        thread.join()


def test_a_file_is_downloaded_once_with_progress_in_bytes(server):
    steps = []
    assert hub.needs_download("some/model", ["weights"])
    assert hub.hub_file("some/model", "weights", steps.append).read_bytes() == DATA
    assert (steps[-1].done, steps[-1].total) == (len(DATA), len(DATA))
    assert not hub.needs_download("some/model", ["weights"])
    hub.hub_file("some/model", "weights")
    assert server.starts == [0]


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_download_that_was_cut_off_resumes(server, honours_ranges):
    server.end, server.honours_ranges = 1000, honours_ranges
    with pytest.raises(DownloadError, match=r"some/model: .*will resume"):
        hub.hub_file("some/model", "weights")
    server.end = None
    assert hub.hub_file("some/model", "weights").read_bytes() == DATA
    assert server.starts == [0, 1000, 1000]


def test_a_stalled_download_can_be_cancelled_and_resumes(server):
    def cancel(progress):
        if progress.done == 700:
            raise Cancelled

    server.end, server.stalls = 700, True
    with pytest.raises(Cancelled):
        hub.hub_file("some/model", "weights", cancel)
    server.end, server.stalls = None, False
    assert hub.hub_file("some/model", "weights").read_bytes() == DATA
    assert server.starts == [0, 700]


def test_a_damaged_download_is_not_kept(server):
    server.content = DATA[::-1]
    with pytest.raises(DownloadError, match="arrived damaged"):
        hub.hub_file("some/model", "weights")
    server.content = DATA
    assert hub.hub_file("some/model", "weights").read_bytes() == DATA


def test_each_refusal_names_the_model_and_its_cause(server, monkeypatch):
    with pytest.raises(hub.MissingHubFileError, match="some/model: the hub has no other"):
        hub.hub_file("some/model", "other")
    monkeypatch.setattr(hub, "MOST_BYTES", 100)
    with pytest.raises(DownloadError, match="the limit is"):
        hub.hub_file("some/model", "weights")
    server.shutdown()
    server.server_close()
    with pytest.raises(DownloadError, match="some/model: no connection"):
        hub.hub_file("some/model", "weights")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadError, match="HF_HUB_OFFLINE"):
        hub.hub_file("some/model", "weights")
    assert server.starts == []


def test_a_folder_of_that_name_comes_before_the_hub(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "some/model").mkdir(parents=True)
    (tmp_path / "some/model/config.json").write_bytes(b"[")
    assert not hub.needs_download("some/model", ["weights"])
    with pytest.raises(hub.MissingHubFileError, match="holds no weights"):
        hub.hub_file("some/model", "weights")
    with pytest.raises(FileError, match=r"config\.json: is not JSON"):
        hub.hub_json("some/model", "config.json")
