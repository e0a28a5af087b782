import pytest

from core.data.tables import LabelsError
from core.scanning.labels import read_labels

NAMES = ["cat/1.jpg", "cat/Tom.jpg", "dog/1.jpg", "dog/Zoë.png", "dog/rex.jpg"]
PLAIN = "file,mood\ncat/1.jpg,calm\ncat/Tom.jpg,cross\ndog/1.jpg,calm\ndog/Zoë.png,cross\n"
WANTED = {"cat/1.jpg": "calm", "dog/1.jpg": "calm", "cat/Tom.jpg": "cross", "dog/Zoë.png": "cross"}


@pytest.fixture
def read(tmp_path):
    for name in NAMES:
        (tmp_path / "pets" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pets" / name).touch()

    def read(content, column=None, encoding=None):
        (tmp_path / "l.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_labels(tmp_path / "l.csv", tmp_path / "pets", encoding).labels(column)

    return read


FORMS = {
    "plain": PLAIN,
    "semicolons": "sep=;\n" + PLAIN.replace(",", ";"),
    "tabs in UTF-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "bars": PLAIN.replace(",", " | "),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "Windows": PLAIN.replace("\n", "\r\n").replace("/", "\\").encode("cp1252"),
    "old Mac": PLAIN.replace("\n", "\r"),
    "case": PLAIN.replace("cat/Tom.jpg", "CAT/tom.JPG").replace("1.jpg,calm", "1.jpg,Calm", 1),
    "decomposed accent": PLAIN.replace("ë", "e\u0308"),
    "blank rows": "\n,\n" + PLAIN.replace("\n", "\n\n , \n"),
    "title": "Our pets, by mood\nMade on Monday,\n\n" + PLAIN,
    "no header": PLAIN.split("\n", 1)[1],
    "label first": "\n".join(",".join(line.split(",")[::-1]) for line in PLAIN.splitlines()),
    "row numbers": "\n".join(f"{n or ''},{line}" for n, line in enumerate(PLAIN.splitlines())),
    "short names": PLAIN.replace("cat/Tom.jpg", "tom").replace("dog/Zoë", "Zoë"),
    "another machine's paths": PLAIN.replace("cat/", "C:\\Users\\x\\pets\\cat\\"),
    "pasted from a chat": "```csv\n" + PLAIN.replace("calm", "calm.", 1) + "```",
    "two files joined": PLAIN + PLAIN,
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_that_people_save(read, form):
    labels = read(FORMS[form])
    assert {sample.name: sample.label for sample in labels.dataset.samples} == WANTED
    assert (labels.dataset.classes, labels.problems, labels.unlabelled) == (
        ("calm", "cross"),
        (),
        1,
    )
    assert labels.heading == ("" if form == "no header" else "mood")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("bird/rex.jpg,calm", "'bird/rex.jpg' matches no picture"),
        ("1.jpg,calm", "matches 2 pictures (cat/1.jpg, dog/1.jpg)"),
        ("rex.jpg,", "'rex.jpg' has no label"),
        ("cat/1.jpg,cross", "is 'cross' here and 'calm' on line 2"),
        ("rex.jpg,calm, mostly", "more cells than the header"),
    ],
)
def test_a_row_that_fits_no_single_picture_is_reported(read, row, cause):
    labels = read(PLAIN + row, "mood")
    (problem,) = labels.problems
    assert problem.line == 6
    assert cause in problem.cause
    assert len(labels.dataset.samples) == (3 if "here" in cause else 4)


def test_a_misspelt_first_name_is_not_taken_for_a_header(read):
    (problem,) = read("cat/Tim.jpg,calm\n" + FORMS["no header"]).problems
    assert str(problem) == "line 1: 'cat/Tim.jpg' matches no picture"


def test_several_columns_need_a_choice(read):
    text = "file,mood,size\ntom,calm,big\nrex,calm,small\nzoë,cross,big\n"
    with pytest.raises(LabelsError, match="choose one of 'mood', 'size'"):
        read(text)
    assert (
        read(text, "SIZE").dataset.counts
        == read(text, "3").dataset.counts
        == {"big": 2, "small": 1}
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (b"PK\x03\x04...", "save it as CSV"),
        ("a.jpg,x\nb.jpg,y", "names no picture"),
        ("tom\nrex", "names but no labels"),
        ("file,label,weight\ntom,,1.5\nrex,,2.5", "no usable row"),
        ("tom,calm\nrex,Calm", "two classes are needed"),
    ],
)
def test_a_useless_file_is_refused_by_name(read, content, cause):
    with pytest.raises(LabelsError, match=rf"l\.csv: .*{cause}"):
        read(content)


@pytest.mark.parametrize(
    ("encoding", "first", "second"),
    [
        ("cp1251", "кошка", "собака"),
        ("cp1253", "γάτα", "σκύλος"),
        ("cp1250", "żółw", "koń"),
        ("gbk", "猫", "狗"),
        ("shift_jis", "ねこ", "いぬ"),
    ],
)
def test_another_code_page_is_refused_until_it_is_chosen(read, encoding, first, second):
    content = f"tom,{first}\nrex,{second}".encode(encoding)
    with pytest.raises(LabelsError, match="not in the encoding UTF-8.*--encoding"):  # noqa: RUF043
        read(content)
    assert set(read(content, encoding=encoding).dataset.classes) == {first, second}


def test_western_labels_are_read_with_a_note_on_the_guess(read):
    dataset = read("tom,café\nrex,größe".encode("cp1252")).dataset
    assert dataset.classes == ("café", "größe")
    assert "cp1252" in dataset.notes[0]


def test_a_whole_number_is_one_label_however_it_is_written(read):
    labels = read("tom;1.0\nrex;1\nrex;1.000e+00\nzoë;1,00\ncat/1.jpg;1.5\ndog/1.jpg;10")
    assert labels.dataset.counts == {"1": 3, "1.5": 1, "10": 1}
