from pathlib import Path

import pytest

from core.data.label_edits import LabelEdit
from core.data.notebook import Entry
from core.gallery.collection import Item, collect
from core.gallery.scoring import GalleryClassifier, PictureData, Prediction
from core.imaging.identity import Identity
from explorer.state.gallery import GalleryPicture, Order, arrange, score
from tests.drawn import drawn_folder, small_model


def test_the_rows_in_view_go_first_and_each_picture_once():
    model = small_model()
    pictures = list(map(GalleryPicture, collect([drawn_folder()]).items))

    def scored(urgent, network):
        return score({x: x.data for x in pictures}, urgent, GalleryClassifier(model), network)

    results = list(scored([pictures[9], pictures[8]], model.network))
    assert [pictures.index(each) for each, *_ in results] == [9, 8, *range(8), *range(10, 16)]
    for each, data, prediction in results:
        each.record(data, prediction)
        assert "waiting" not in each.tags

    urgent, order = [], []
    for each, *_ in scored(urgent, None):
        order.append(pictures.index(each))
        urgent[:] = [pictures[n] for n in (0, 15, 14)]
    assert order == [0, 15, 14, *range(1, 14)]


@pytest.mark.parametrize(
    ("order", "wanted"),
    [
        (Order("name"), "2 10 a b c"),
        (Order("highest"), "b 10 a 2 c"),
        (Order("lowest"), "a 10 b 2 c"),
        (Order("class"), "b 10 a 2 c"),
        (Order("undecided"), "10 a b 2 c"),
        (Order("wrong"), "a b 10 2 c"),
        (Order("starred"), "b 10 2 a c"),
        (Order(keep="broken"), "2"),
        (Order(keep="starred"), "b"),
        (Order(keep="note"), "a"),
        (Order(keep="label_edit"), "10"),
        (Order(keep="trained_on"), "b"),
        (Order(keep="unseen"), "10 a"),
        (Order(text=" BLURRED"), "a"),
        (Order(text="cat"), "10 b"),
    ],
)
def test_each_order_and_filter(order, wanted):
    pictures = {name: GalleryPicture(Item(Path(name), name)) for name in ("10", "2", "a", "b", "c")}
    pictures["2"].record(PictureData(Identity("2"), failure="cut off"))
    for name, label, margin in (("10", "cat", 0.1), ("a", "dog", -2), ("b", "cat", 3)):
        facts = "cat", name == "b", label != "cat", "cat", label
        said = Prediction(label, 0.9, abs(margin) < 1, ("cat", "dog"), margin, *facts)
        pictures[name].record(PictureData(Identity(name, f"pixels of {name}")), said)
    entries = {
        "a copy of b": Entry(starred=True, pixel_hash="pixels of b"),
        "a": Entry(note="Blurred"),
        "10": Entry(label_edit=LabelEdit(None)),
    }
    listed = arrange(list(pictures.values()), order, entries)
    assert " ".join(each.item.name for each in listed) == wanted
