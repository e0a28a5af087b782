from core.base.progress import ignore_progress
from core.gallery.collection import collect
from core.gallery.scoring import GalleryClassifier
from explorer.state.gallery import GalleryScores, ScoringPass
from tests.drawn import drawn_folder, small_model


def test_the_rows_in_view_go_first_and_each_picture_once():
    model = small_model()
    ledger = GalleryScores(collect([drawn_folder()]).items, model.task().classes)
    first = ScoringPass(ledger, GalleryClassifier(model), model.network)
    first.urgent = [9, 8]
    first.run(ignore_progress)
    assert [number for number, *_ in first.ready] == [9, 8, *range(8), *range(10, 16)]
    for result in first.ready:
        ledger.record(*result)
    assert ledger.waiting == 0

    ledger.forget_verdicts(ledger.classes)
    again = ScoringPass(ledger, GalleryClassifier(model), None)

    def scroll(_progress):
        again.urgent = [0, 15, 14]

    again.run(scroll)
    assert [number for number, *_ in again.ready] == [0, 15, 14, *range(1, 14)]
