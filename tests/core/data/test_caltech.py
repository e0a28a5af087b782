"""Downloads are tested against a loopback server only."""

import gzip
import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from core.base.errors import Cancelled, DatasetError, SaveError
from core.data import caltech, downloads
from core.data.caltech import download_caltech, import_caltech, installed_caltech
from core.data.downloads import DownloadError

PICTURES = {f"101_ObjectCategories/chair/image_000{n}.jpg": bytes([n]) * 900 for n in (1, 2, 3)}
OUTLINES = {"Annotations/chair/annotation_0001.mat": b"outline"}


def tar(files, *others):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for member in others:
            archive.addfile(member)
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def official_layout():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/caltech-101/._Annotations.tar", b"litter")
        archive.writestr(
            "caltech-101/101_ObjectCategories.tar.gz", gzip.compress(tar(PICTURES), mtime=0)
        )
        archive.writestr("caltech-101/Annotations.tar", tar(OUTLINES | {"Annotations/._x": b"x"}))
        archive.writestr("caltech-101/show_annotation.m", b"%")
    return buffer.getvalue()


ZIP = official_layout()
SHA256 = hashlib.sha256(ZIP).hexdigest()


def files_in(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(self.headers["Range"][6:-1]) * (self.path == "/rest")
        Handler.last_start = start
        self.send_response(206 if start else {"/moved": 302, "/missing": 404}.get(self.path, 200))
        self.send_header("Location", "/whole")
        if self.path != "/unsized":
            self.send_header("Content-Length", len(ZIP) - start)
        self.end_headers()
        self.wfile.write(ZIP[:100] if self.path in ("/cut", "/stalled") else ZIP[start:])
        if self.path == "/stalled":
            self.server.finished.wait()

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def no_way_out(monkeypatch, tmp_path):
    monkeypatch.setattr(caltech, "ARCHIVE_URL", "off")
    monkeypatch.setenv("HMAX_EXPLORER_CALTECH_URL", "off")
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(caltech, "ARCHIVE_BYTES", len(ZIP))
    monkeypatch.setenv("HMAX_EXPLORER_HOME", str(tmp_path / "home"))


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.finished = threading.Event()
        thread = threading.Thread(target=http.serve_forever, args=(0.01,))
        thread.start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.finished.set()
        http.shutdown()
        thread.join()


@pytest.mark.parametrize("route", ["/moved", "/unsized"])
def test_a_download_installs_pictures_and_outlines(server, route):
    assert installed_caltech() is None
    reports = []
    pictures = download_caltech(url=server + route, sha256=SHA256, progress=reports.append)
    assert pictures == installed_caltech()
    assert files_in(pictures.parent) == PICTURES | OUTLINES
    assert len(list(pictures.parent.iterdir())) == 2
    for stage in ("Downloading Caltech101", "Unpacking Caltech101"):
        done = [report.done for report in reports if report.stage == stage]
        assert (done, done[-1]) == (sorted(done), len(ZIP))


def test_the_environment_can_name_a_mirror_or_turn_downloads_off(server, monkeypatch):
    with pytest.raises(DownloadError, match="downloading is switched off"):
        download_caltech()
    monkeypatch.setenv("HMAX_EXPLORER_CALTECH_URL", f"{server}/whole")
    assert download_caltech(sha256=SHA256).is_dir()


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ("/cut", "cut off"),
        ("/whole", "SHA-256 differs"),
        ("/missing", "Error 404"),
    ],
)
def test_a_failed_download_says_why_and_installs_nothing(server, route, cause, tmp_path):
    with pytest.raises(DownloadError, match=f"{route}: .*{cause}"):
        download_caltech(url=server + route, sha256="0" * 64)
    assert not any((tmp_path / "home").glob("data/*"))


@pytest.mark.parametrize(("route", "start"), [("/rest", 100), ("/whole", 0)])
def test_a_broken_download_resumes_where_the_server_allows(server, route, start, tmp_path):
    with pytest.raises(DownloadError, match="it will resume"):
        download_caltech(url=f"{server}/cut", sha256=SHA256)
    pictures = download_caltech(url=server + route, sha256=SHA256)
    assert (files_in(pictures.parent), Handler.last_start) == (PICTURES | OUTLINES, start)
    assert not any((tmp_path / "home").rglob("*.part"))


def test_a_silent_or_endless_server_is_given_up(server, monkeypatch):
    monkeypatch.setattr(caltech, "ARCHIVE_BYTES", 200)
    with pytest.raises(DownloadError, match="far larger"):
        download_caltech(url=f"{server}/unsized", sha256=SHA256)
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(DownloadError, match="timed out"):
        download_caltech(url=f"{server}/stalled", sha256=SHA256)


@pytest.mark.parametrize(
    ("route", "stage", "after"),
    [
        ("/stalled", "Down", 5),
        ("/whole", "Unpack", 3),
    ],
)
def test_cancelling_installs_nothing(server, route, stage, after, tmp_path):
    seen = []

    def cancel(report):
        seen.append(report.stage.startswith(stage))
        if sum(seen) == after:
            raise Cancelled

    with pytest.raises(Cancelled):
        download_caltech(url=server + route, sha256=SHA256, progress=cancel)
    assert not any((tmp_path / "home").glob("data/*"))


@pytest.mark.parametrize(
    "chosen", ["caltech-101.zip", "101_ObjectCategories.tar.gz", "Annotations.tar", "."]
)
def test_import_takes_the_zip_or_what_was_in_it(chosen, tmp_path):
    (tmp_path / "caltech-101.zip").write_bytes(ZIP)
    (tmp_path / "101_ObjectCategories.tar.gz").write_bytes(gzip.compress(tar(PICTURES)))
    (tmp_path / "Annotations.tar").write_bytes(tar(OUTLINES))
    assert (
        import_caltech(tmp_path / chosen, tmp_path / "out") == tmp_path / "out/101_ObjectCategories"
    )
    assert files_in(tmp_path / "out") == PICTURES | OUTLINES


def imported(content, tmp_path):
    (tmp_path / "archive").write_bytes(content)
    return import_caltech(tmp_path / "archive", tmp_path / "out")


def test_importing_again_adds_what_is_missing_and_replaces_nothing(tmp_path):
    pictures = imported(tar(PICTURES), tmp_path)
    imported(tar(OUTLINES), tmp_path)
    (pictures / "chair/image_0001.jpg").write_bytes(b"edited")
    (pictures / "chair/image_0002.jpg").unlink()
    (abandoned := tmp_path / "out/.hmax-unpacking").mkdir()
    imported(ZIP, tmp_path)
    assert files_in(tmp_path / "out") == PICTURES | OUTLINES | {min(PICTURES): b"edited"}
    assert not abandoned.exists()


def header(name, kind, size=0, link=""):
    member = tarfile.TarInfo(name)
    member.type, member.size, member.linkname = kind, size, link
    return member


BAD = {
    "empty": (b"", "damaged"),
    "text": (b"<html>" * 200, "damaged"),
    "cut zip": (ZIP[:-40], "damaged"),
    "cut in a file": (tar(PICTURES)[:2100], "cut off"),
    "cut between files": (tar(PICTURES)[:1536], "cut off"),
    "wrong checksum": (gzip.compress(tar(PICTURES))[:-8] + bytes(8), "damaged"),
    "other files": (tar({"holiday/a.jpg": b"x"}), "does not hold"),
    "outlines alone": (tar(OUTLINES), "does not hold"),
    "climbs out": (tar(PICTURES | {"Annotations/../../../escaped": b"x"}), "unsafe path"),
    "backslashes": (tar(PICTURES | {"Annotations/..\\escaped": b"x"}), "unsafe path"),
    "vast file": (header("Annotations/x", tarfile.REGTYPE, 2**32).tobuf(), "far more"),
    "vast name": (header("x", tarfile.GNUTYPE_LONGNAME, 2**32).tobuf(), "far more|damaged"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_archive_is_refused_by_name_and_leaves_nothing(name, tmp_path):
    content, cause = BAD[name]
    with pytest.raises(DatasetError, match=f"archive: .*({cause})"):
        imported(content, tmp_path)
    assert [each.name for each in tmp_path.iterdir() if each.name != "home"] == ["archive"]


def test_an_absolute_path_is_refused(tmp_path):
    with pytest.raises(DatasetError, match="unsafe path"):
        imported(tar(PICTURES | {str(tmp_path / "escaped"): b"x"}), tmp_path)
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 2000), ("MAX_FILES", 2)])
def test_unpacking_is_bounded(limit, value, tmp_path, monkeypatch):
    monkeypatch.setattr(caltech, limit, value)
    with pytest.raises(DatasetError, match="far more"):
        imported(ZIP, tmp_path)


def test_links_are_neither_made_nor_followed(tmp_path):
    soft = header("101_ObjectCategories/chair", tarfile.SYMTYPE, link=str(tmp_path))
    hard = header("Annotations/hard", tarfile.LNKTYPE, link=str(tmp_path / "archive"))
    imported(tar(PICTURES, soft, hard), tmp_path)
    assert files_in(tmp_path / "out") == PICTURES
    assert {each.name for each in tmp_path.iterdir()} == {"archive", "home", "out"}


def test_a_missing_archive_and_an_unusable_destination_are_named(tmp_path):
    with pytest.raises(DatasetError, match=r"gone\.zip: .*no such file"):
        import_caltech(tmp_path / "gone.zip")
    (tmp_path / "out").write_bytes(b"a file")
    with pytest.raises(SaveError, match="out: "):
        imported(ZIP, tmp_path)


def test_a_second_import_leaves_the_one_under_way_alone(tmp_path):
    def again(_):
        with pytest.raises(SaveError, match="being installed already"):
            import_caltech(archive, tmp_path / "out")

    (archive := tmp_path / "caltech-101.zip").write_bytes(ZIP)
    import_caltech(archive, tmp_path / "out", progress=again)
    assert files_in(tmp_path / "out") == PICTURES | OUTLINES
