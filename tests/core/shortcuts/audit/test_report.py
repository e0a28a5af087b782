import csv
import os
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from core.reports.audit import report_html, save_report
from core.reports.audit_records import save_audit_csv
from core.reports.pages import without_paths
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import summarise
from core.shortcuts.audit.running import run_audit
from tests.core.shortcuts.audit.planted import (
    colour_shortcut,
    tiny_mending,
)
from tests.platforms import file_name
from tests.tiny import tiny_model

ODD = file_name("=<b a='1'>&amp; ü")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, name, attributes):
        self.tags.append((name, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_holds_the_finding_and_all_of_its_pictures(tmp_path):
    audit = tiny_mending().before
    save_report(audit, tmp_path / "audit.html", tiny_mending())
    page = Page((tmp_path / "audit.html").read_text("utf-8"))
    for words in (wording.headline(summarise(audit)), audit.ranked()[0].name, "Seed", "After"):
        assert words in page.text
    sources = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert len(sources) == 6 * 2 * 14
    assert all(source.startswith("data:image/jpeg") for source in sources)
    assert str(audit.root) not in page.text
    order = [
        f"· {audit.date.day} {audit.date:%B %Y}",
        "The background decides the model's answers.",
        "This is the original model.",
        "What to do",
        tiny_mending().judgement.sentence,
        "unlikely to be chance",
        "By class",
        "Before and after mending",
        "Before: Background-driven. Wrong on",
        "After: ",
    ]
    places = [page.text.index(words) for words in order]
    assert places == sorted(places)
    donors = [a["title"] for name, a in page.tags if name == "figure" and "title" in a]
    assert donors[:6] == donors[6:12] != donors[12:18]


def test_names_stay_text(tmp_path):
    model = colour_shortcut(tmp_path, tiny_model(), 8)
    pictures, masks = tmp_path / "pictures", tmp_path / "masks"
    for folder in (pictures, masks):
        (folder / "chair").rename(folder / ODD)
    (pictures / ODD / "broken.png").write_text("")
    task = replace(model.task(), classes=(ODD, "dalmatian"))
    audit = run_audit(pictures, model.with_task(task), masks=masks)
    page = Page(report_html(audit))
    assert f"On {ODD} backgrounds" in page.text
    assert f"{ODD}/broken.png" in page.text
    assert not any("a" in attributes for _, attributes in page.tags)
    assert str(tmp_path) not in page.text

    save_audit_csv(audit, tmp_path / "audit.csv")
    with (tmp_path / "audit.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 17
    assert list(rows[0])[15:18] == ["reason", "rejected_as_donor", "verdict"]
    assert {row["true_label"] for row in rows} == {f"'{ODD}", "dalmatian"}
    last_unseen = rows[8]
    assert last_unseen["score"] == ""
    assert last_unseen["reason"].startswith(f"'{ODD}{os.sep}broken.png: ")
    assert last_unseen["path"] == f"'{ODD}/broken.png"


@pytest.mark.parametrize("root", ["{}/pictures", "../secret client/pictures", "pictures"])
def test_no_report_says_where_the_files_lie(tmp_path, monkeypatch, root):
    home = tmp_path / "secret client"
    model = colour_shortcut(home, tiny_model(), 4)
    monkeypatch.chdir(home)
    (home / "pictures/chair/0.png").write_text("")
    (home / "masks/chair/1.png").write_text("")
    audit = run_audit(root.format(home), model, masks=home / "masks")
    save_audit_csv(audit, "audit.csv")
    for text in (report_html(audit), (home / "audit.csv").read_text("utf-8")):
        assert "secret" not in text
        assert f"masks/chair{os.sep}1.png: " in text
    elsewhere = r"/srv/secret client/a.mat: and C:\Users\secret\b.png both; use images/ or a / b"
    assert without_paths(elsewhere, audit) == "a.mat: and b.png both; use images/ or a / b"
