import pytest

from core.data.class_matching import candidate_classes, class_for

CLASSES = (
    "dalmatian, coach dog, carriage dog",
    "leopard, Panthera pardus",
    "snow leopard, ounce",
    "folding chair",
    "rocking chair, rocker",
    "crane (5)",
    "crane (6)",
    "tench, Tinca tinca, n01440764",
    "hotdog, hot dog",
    "missile",
    "projectile, missile",
    "puppies",
)


@pytest.mark.parametrize(
    ("folder", "index"),
    {
        "dalmatian": 0,
        "Coach_Dog": 0,
        "Leopards": 1,
        "SnowLeopard": 2,
        "folding-chairs": 3,
        "crane (6)": 6,
        "n01440764": 7,
        "hot_dog": 8,
        "Missiles": 9,
        "puppy": 11,
        "004": 4,
    }.items(),
)
def test_a_folder_finds_its_class_however_it_is_spelt(folder, index):
    assert class_for(folder, CLASSES, by_index=True) == CLASSES[index]


def test_an_unclear_name_matches_nothing_but_has_candidates():
    assert not any(class_for(name, CLASSES, True) for name in ("chair", "crane", "hair", "12", ""))
    assert candidate_classes("chairs", CLASSES) == CLASSES[3:5]
    assert candidate_classes("crane", CLASSES) == CLASSES[5:7]
    assert candidate_classes("hair", CLASSES) == ()


def test_a_number_is_no_index_where_classes_are_named_by_numbers():
    assert [class_for(x, ("-1", "1", "5"), True) for x in ("0", "01", "-1", "2")] == [
        None,
        "1",
        "-1",
        None,
    ]
