from core.gallery.collection import collect
from core.gallery.judging import Judge
from core.progress import ignore_progress
from explorer.state.gallery import Ledger
from explorer.state.gallery_scoring import Scoring
from tests.drawn import drawn_folder, small_model


def test_the_rows_in_view_go_first_and_each_picture_once():
    model = small_model()
    ledger = Ledger(collect([drawn_folder()]).items, model.task().classes)
    first = Scoring(ledger, Judge(model), model.network)
    first.urgent = [9, 8]
    first.run(ignore_progress)
    assert [number for number, *_ in first.ready] == [9, 8, *range(8), *range(10, 16)]
    for result in first.ready:
        ledger.record(*result)
    assert ledger.waiting == 0

    ledger.forget_verdicts(ledger.classes)
    again = Scoring(ledger, Judge(model), None)

    def scroll(_progress):
        again.urgent = [0, 15, 14]

    again.run(scroll)
    assert [number for number, *_ in again.ready] == [0, 15, 14, *range(1, 14)]
