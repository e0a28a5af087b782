import pytest

from explorer import bundled
from explorer.state.details import feature_node
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import ExplorePicture
from explorer.tabs.training.setup_page import FeaturesBox
from tests.drawn import small_model
from tests.explorer.driving import settle
from tests.explorer.monkey import Monkey
from tests.explorer.monkey_files import write_files
from tests.networks import import_in_process
from tests.tiny import scoring_model, tiny_model


@pytest.fixture
def monkey(qtbot, tmp_path, monkeypatch):
    import_in_process(monkeypatch)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    made = Monkey(write_files(tmp_path / "files"), tmp_path, 1, monkeypatch.setattr, patience=0.1)
    yield made
    made.session.close()
    made.window.hide()
    made.window.deleteLater()
    qtbot.wait(1)


def test_a_short_run_finds_no_fault_with_any_kind_of_model(monkey):
    for path in monkey.files.models:
        monkey.window.opener.open([path])
        monkey.run(50)
    monkey.step(monkey.quit_and_return)
    maps = " ".join(what for what in monkey.reached if what.startswith("map"))
    assert all(family in maps for family in ("Hmax", "Onnx"))


def test_a_hidden_list_of_kernels_survives_a_model_with_fewer(open_window):
    window = open_window(ModelSelection(small_model(), "24 kernels"))
    window.tabs.switch_to("Kernels")
    rows = window.tabs.current.book.kernels.grid
    window.tabs.switch_to("Explore")
    window.session.models.choose(ModelSelection(tiny_model(), "20 features"))
    assert rows.tile(23).image is None


def test_resizing_brings_back_no_tiles_beside_a_measured_map(open_window):
    window = open_window(ModelSelection(tiny_model(), "tiny"))
    window.session.explored.show(bundled.welcome_picture_path())
    settle(window)
    strip = window.tabs.current.inspector.evidence_page.patterns
    assert strip.isVisible()
    window.session.models.choose(ModelSelection(scoring_model(), "score only"))
    settle(window)
    window.resize(1920, 1080)
    settle(window)
    assert not strip.isVisible()


def test_a_network_that_is_opened_again_is_offered_and_held_once(qtbot):
    box, first, second = FeaturesBox(), tiny_model(), tiny_model()
    qtbot.addWidget(box)
    box.offer(first)
    box.offer(second)
    assert box.count() == 2
    assert box.network is second


def test_a_node_that_waits_for_its_picture_goes_with_its_network(open_window):
    window = open_window(ModelSelection(model := tiny_model(), "tiny"))
    node = feature_node(model.network, 3)
    window.session.go(ExplorePicture(bundled.welcome_picture_path(), node))
    window.session.models.choose(ModelSelection(small_model(), "small"))
    settle(window)
    assert window.tabs.current.selection.target is None
