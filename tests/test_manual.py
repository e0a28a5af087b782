"""The manual's examples run as they are written, on drawn pictures under the names they use."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

import core
from explorer import bundled
from explorer.cli import main
from tests.drawn import draw, write_folder

ROOT = Path(__file__).parents[1]
FILES = sorted((ROOT / "docs").rglob("*.md"))
PAGES = {page.stem: page.read_text("utf-8") for page in FILES}
SCRIPTS = {
    name: found
    for name, text in PAGES.items()
    if (found := re.findall(r"```python\n(.*?)```", text, re.S))
}
COMMANDS = {
    name: found
    for name, text in PAGES.items()
    if (found := re.findall(r"^\$ hmax-explorer (.*)", text, re.M))
}


def write_pets(root):
    write_folder(root / "pets", {"bars": 14, "rings": 14})
    mask = Image.new("L", (96, 96))
    ImageDraw.Draw(mask).ellipse((22, 22, 74, 74), fill=255)
    for drawn, label, named in (("bars", "cat", "tom"), ("rings", "dog", "two-dogs")):
        folder = (root / "pets" / drawn).rename(root / "pets" / label)
        draw(drawn, 99).save(folder / f"{named}.jpg", quality=95)
        (root / "masks" / label).mkdir(parents=True)
        for path in folder.iterdir():
            mask.save(root / "masks" / label / f"{path.stem}.png")


@pytest.fixture(scope="module")
def examples_files(tmp_path_factory):
    root = tmp_path_factory.mktemp("manual")
    write_pets(root)
    draw("rings", 100).save(root / "photo.jpg")
    shutil.copy(bundled.cutouts()["dalmatian"].path, root / "chair.png")
    shutil.copy(bundled.model_path("default"), root / "chairs.hmax")
    model = core.train(root / "pets", options=core.TrainingOptions(kernels=24)).model
    core.add_task(model, root / "pets", ["dog", "cat"], "mood").model.save(root / "pets.hmax")
    return root


@pytest.fixture
def in_a_users_folder(examples_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples_files, tmp_path / "work"))
    monkeypatch.setenv("HMAX_EXPLORER_HOME", str(tmp_path / "home"))


@pytest.mark.usefixtures("in_a_users_folder")
@pytest.mark.parametrize("page", SCRIPTS)
def test_a_pages_python_runs_from_top_to_bottom(page):
    names = {}
    for script in SCRIPTS[page]:
        exec(compile(script, f"{page}.md", "exec"), names)


@pytest.mark.usefixtures("in_a_users_folder")
@pytest.mark.parametrize("page", COMMANDS)
def test_a_pages_commands_succeed(page):
    Path("pets.hmax").unlink()
    assert [line for line in COMMANDS[page] if main(shlex.split(line))] == []


def test_the_examples_are_found():
    assert len(PAGES) == len(FILES)
    assert {"python", "composer", "kernels"} <= SCRIPTS.keys()
    assert len(COMMANDS["command-line"]) > 5


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles]


def test_every_link_leads_somewhere_and_every_file_is_linked():
    linked = set()
    for page in (ROOT / "README.md", *FILES):
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text("utf-8")):
            name, _, heading = link.partition("#")
            target = (page.parent / name if name else page).resolve()
            assert target.is_file(), (page.name, link)
            assert not heading or heading in anchors(target), (page.name, link)
            linked.add(target)
    assert {path.resolve() for path in (ROOT / "docs").rglob("[!.]*.*")} - linked == set()
