"""Data sets as Roboflow, Hugging Face, Kaggle and Label Studio export them."""

import json

import pytest

from core.scanning.labels import ColumnError
from core.scanning.layouts import scan_dataset

LABELS = {"a 1.jpg": "ant", "é2.jpg": "bee", "b3.jpg": "ant", "b4.jpg": "bee"}
TRAIN, TEST = (dict(list(LABELS.items())[part]) for part in (slice(3), slice(3, None)))
UPLOADS = {
    f"/data/upload/7/9ab31c0{n}-{k.replace(' ', '_')}": v for n, (k, v) in enumerate(LABELS.items())
}


def table(labels, header="file_name,label"):
    return "\n".join([header, *(f"{name},{label}" for name, label in labels.items())])


def ticked(labels, yes="1", no="0"):
    cells = {"ant": f" {yes}, {no}", "bee": f" {no}, {yes}"}
    return table({name: cells[label] for name, label in labels.items()}, "filename, ant, bee")


def lines(labels):
    records = (
        {"file_name": k, "label": v, "size": [1, n]} for n, (k, v) in enumerate(labels.items())
    )
    return "\n".join(map(json.dumps, records)) + "\n\n"


def task(image, label):
    result = [{"from_name": "choice", "type": "choices", "value": {"choices": [label]}}]
    return {"id": 1, "annotations": [{"id": 2, "result": result}], "data": {"image": image}}


def scan(root, pictures, tables, **options):
    for name, text in {**dict.fromkeys(pictures, ""), **tables}.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return scan_dataset(root, **options)


FLAT = {
    "one-hot": {"_classes.csv": ticked(LABELS)},
    "one-hot decimals": {"truth.csv": ticked(LABELS, "1.0", "0.0") + "\nTotal,2,2"},
    "one-hot words": {"truth.csv": ticked(LABELS, "TRUE", "")},
    "JSON lines": {"metadata.jsonl": lines(LABELS), "._metadata.jsonl": "\0", "code/a.py": ""},
    "pasted JSON lines": {"a.jsonl": f"# Mine\r```json\r{lines(LABELS)}```".replace("\n", "\r")},
    "uploads": {"export.csv": table(UPLOADS, "image,choice")},
    "local files": {
        "export.csv": table(
            {f"/data/local-files/?d=x/{k.replace(' ', '%20')}": v for k, v in LABELS.items()}
        )
    },
    "addresses": {
        "a.csv": table(
            {f"https://a.b/{k.replace('é', '%C3%A9')}?v=1": v for k, v in LABELS.items()}
        )
    },
    "JSON-MIN": {
        "export.json": json.dumps([{"image": k, "choice": v} for k, v in UPLOADS.items()])
    },
    "JSON": {"export.json": json.dumps([task(*each) for each in UPLOADS.items()], indent=1)},
}


@pytest.mark.parametrize("form", FLAT)
def test_a_flat_folder_with_its_table(form, tmp_path):
    found = scan(tmp_path, LABELS, FLAT[form])
    assert {sample.name: sample.label for sample in found.samples} == LABELS
    assert scan_dataset(tmp_path, labels=found.labels[0]).samples == found.samples


SPLIT = {
    "within": {
        "train/metadata.csv": table(TRAIN),
        "test/metadata.csv": table(TEST).replace("bee", "Bee"),
    },
    "one-hot": {"train/_classes.csv": ticked(TRAIN), "test/_classes.csv": ticked(TEST)},
    "JSON lines": {"train/metadata.jsonl": lines(TRAIN), "test/metadata.jsonl": lines(TEST)},
    "beside": {"train.csv": table(TRAIN), "test.csv": table(TEST), "sample_submission.csv": "a,b"},
}


@pytest.mark.parametrize("form", SPLIT)
def test_a_table_for_each_split(form, tmp_path):
    pictures = [*(f"train/{name}" for name in TRAIN), *(f"test/{name}" for name in TEST)]
    found = scan(tmp_path, pictures, SPLIT[form])
    assert {sample.path.name: sample.label for sample in found.samples} == LABELS
    assert [sample.name for sample in found.samples if sample.part == "test"] == ["test/b4.jpg"]


def test_tables_split_one_folder_and_never_put_a_picture_on_both_sides(tmp_path):
    tables = {"train.csv": table(TRAIN), "val.csv": table(TEST | {"b3.jpg": "ant"})}
    found = scan(tmp_path, [f"images/{name}" for name in LABELS], tables)
    assert {s.path.name: s.part for s in found.samples} == {
        "a 1.jpg": "train",
        "é2.jpg": "train",
        "b4.jpg": "test",
    }
    assert found.skipped[0].reason == "is in several tables"


def test_ticks_that_are_no_single_class_are_reported_or_need_a_choice(tmp_path):
    names = {f"{n}.jpg": ("ant", "bee")[n % 2] for n in range(10)}
    found = scan(
        tmp_path, [*names, "x.jpg", "y.jpg"], {"a.csv": ticked(names) + "\nx.jpg,1,1\ny.jpg,0,0"}
    )
    assert found.counts == {"ant": 5, "bee": 5}
    assert ["several" in found.skipped[0].reason, "no label" in found.skipped[1].reason] == [
        True
    ] * 2
    attributes = table(
        {name: f"{n % 2},{n // 2 % 2}" for n, name in enumerate(names)}, "file,hat,smile"
    )
    with pytest.raises(ColumnError, match="'hat', 'smile'"):
        scan(tmp_path, (), {"a.csv": attributes})


def test_a_date_is_no_prefix_of_an_upload(tmp_path):
    found = scan(tmp_path, [*LABELS, "x.jpg"], {"a.csv": table(LABELS | {"20240131-x.jpg": "ant"})})
    assert "matches no picture" in found.skipped[0].reason
