import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import LabelsError, UsageError
from core.importing.class_names import (
    fitted_names,
    parse_class_names,
    read_class_names,
    stated_class_names,
)

NAMES = ("cat", "dog, hound", "red fox")


@pytest.mark.parametrize(
    "text",
    [
        "cat\r\ndog, hound\r\n\r\nred fox\r\n",
        "0,cat\n1,dog, hound\n2,red fox",
        'id,name\n2,red fox\n0,cat\n1,"dog, hound"\n,\n',
        "Classes\n\nid;name\n1;cat\n2;dog, hound\n3;red fox",
        'note,Class Name,index\nx,red fox,2\n,cat,0\ny,"dog, hound",1',
        "0 cat\n1 dog, hound\n2 red fox",
        "0: 'cat',\n1: 'dog, hound',\n2: 'red fox'",
        "1. cat\n2. dog, hound\n3. red fox",
        "red fox\t2\ncat\t0\ndog, hound\t1",
        'cat, "dog, hound", red fox',
        "label\ncat\ndog, hound\nred fox",
        '["cat", "dog, hound", "red fox"]',
        "1 cat\n2 dog, hound\n3 red fox",
        "red fox 2\ncat 0\ndog, hound 1",
        "path: ../pets\nnc: 3\nnames: ['cat', 'dog, hound', 'red fox']",
        "# Pets\nnames:\n  1: dog, hound\n  0: cat\n  2: red fox\n",
        "- cat\n- dog, hound\n- red fox",
        "classes:\n0,cat\n1,dog, hound\n2,red fox",
        '{"2": "red fox", "0": "cat", "1": ["dog", "hound"]}',
        '{"red fox": 2, "cat": 0, "dog, hound": 1}',
        "{0: 'cat', 1: 'dog, hound', 2: 'red fox'}",
        '{"depths": [2], "id2label": {"0": "cat", "1": "dog, hound", "2": "red fox"}}',
    ],
)
def test_every_usual_spelling_gives_the_same_names(text):
    assert fitted_names(parse_class_names(text), 3) == NAMES


@pytest.mark.parametrize(
    "names",
    [
        ("0 stars", "1 star", "2 stars"),
        ("1 star", "2 stars"),
        ("3", "1", "2"),
        ("grade 2", "grade 1"),
    ],
)
def test_numbers_that_are_part_of_the_names_stay(names):
    assert parse_class_names("\n".join(names)) == names


def test_folders_named_by_numbers_keep_the_order_that_pytorch_gave_them():
    assert parse_class_names('{"1": 0, "10": 1, "2": 2}') == ("1", "10", "2")


def test_yaml_takes_no_name_for_a_truth_value():
    assert parse_class_names("names: [no, yes, 01, null]") == ("no", "yes", "01", "null")


def test_a_list_that_is_sorted_as_text_is_not_sorted_again_unasked():
    lines = sorted(f"{number}. {name}" for number, name in enumerate("abcdefghij", 1))
    with pytest.raises(UsageError, match=r"'10\. j' before '2\. b'.*--order lines"):
        parse_class_names("\n".join(lines))
    assert parse_class_names("\n".join(lines), "lines") == tuple(lines)
    assert parse_class_names("\n".join(lines), "numbers") == tuple("abcdefghij")


def test_namesakes_are_told_apart_and_wordnet_ids_follow_the_name():
    assert parse_class_names("crane\nn01440764 tench\ncrane") == (
        "crane (0)",
        "tench, n01440764",
        "crane (2)",
    )


@given(st.lists(st.text(min_size=1), min_size=2, max_size=6))
def test_any_json_list_gives_as_many_different_names(names):
    assert len(set(parse_class_names(json.dumps(names)))) == len(names)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("кошка\nсобака", "save it as UTF-8"),
        ("", "names no classes"),
        ("0,cat\n2,dog", "has no class 1"),
        ("0,cat\n1,dog\n1,fox", "two classes with the number 1"),
        ('["cat", "dog"', "not valid JSON"),
        ('{"depth": [3]}', "names no classes"),
        ('[{"cat": 1}]', "where a class's name should be"),
    ],
)
def test_a_bad_list_is_refused_by_name(text, cause, tmp_path):
    (tmp_path / "names.txt").write_text(text, "cp1251")
    with pytest.raises(LabelsError, match=f"names.txt: .*{cause}"):
        read_class_names(tmp_path / "names.txt")


def test_a_list_that_is_off_by_one_is_never_shifted_in_silence():
    with pytest.raises(UsageError, match=r"names 4 classes, and the network has 3.*remove"):
        fitted_names(("background", *NAMES), 3)


def test_placeholders_are_no_names():
    assert stated_class_names({"id2label": {"0": "LABEL_0", "1": "LABEL_1"}}) is None


def test_both_shared_lists_agree(test_data):
    text, table = (
        read_class_names(test_data / f"networks/Labels.{end}") for end in ("txt", "json")
    )
    assert text[:-1] == table[:-1]  # The text ends in a stray quotation mark.
    assert (len(text), text[281], text[517]) == (1000, "tabby, tabby cat", "crane (517)")


@pytest.mark.parametrize(
    "text", ["id,name,size\n0,7,9\n1,12,9", "```\nid,name\n0.0,7\n1.0,12\n```"]
)
def test_names_that_are_numbers_are_not_taken_for_the_index(text):
    assert parse_class_names(text) == ("7", "12")
