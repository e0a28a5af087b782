from core.gallery.collection import collect
from core.gallery.scoring import GalleryClassifier
from explorer.state.gallery import GalleryPicture, score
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
