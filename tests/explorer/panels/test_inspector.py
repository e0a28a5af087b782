from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest

import core
from core.base.text import signed, signed_small, unsigned_small
from explorer import bundled
from explorer.session.models import select_bundled
from explorer.state.model_selection import ModelSelection
from explorer.widgets import dialogs
from tests.explorer.driving import LEFT, click, click_at, drag_along, press, settle


@pytest.fixture
def tab(window):
    return window.tabs.current


@pytest.fixture
def why(window):
    return window.session.explored.explained.why


def click_reddest(window, key):
    press(window, key)
    settle(window)
    canvas = window.tabs.current.stage.view.canvases[0]
    values, stride = canvas.layer_map.values, canvas.layer_map.grid.rows.stride
    row, column = np.unravel_index(values.argmax(), values.shape)
    click_at(canvas, (column * stride + 0.5) / 256, (row * stride + 0.5) / 256)
    settle(window)
    return window.tabs.current.selection.target


def click_row(window, table, row):
    QTest.mouseClick(
        table.viewport(), LEFT, pos=table.visualRect(table.model().index(row, 0)).center()
    )
    settle(window)


@pytest.mark.parametrize("key", "2345")
def test_a_clicked_node_shows_cores_numbers(window, tab, why, key):
    node, page = click_reddest(window, key), tab.inspector.node_page
    assert page.response.text() == f"Response {unsigned_small(why.value(node))}"
    assert page.contribution.text() == f"Contribution {signed_small(why.contribution(node))}"
    assert page.about.seen.patch.isVisible() == (node.layer != "pixels")
    for side, links in (("children", why.children(node)), ("parents", why.parents(node))):
        if links:
            click(page.parts.buttons[side])
            model = page.links.table.model()
            assert model.rowCount() == len(links)
            assert model.index(0, 2).data() == signed_small(links[0].amount)
            assert signed_small(why.contribution(node)) in page.links.total.text()


def test_the_nodes_under_the_pointer_are_listed_largest_first(window, tab, why):
    first, neighbours = click_reddest(window, "3"), tab.inspector.node_page.neighbours
    ranked = why.nodes_at("c1", first.index[2] * 4, first.index[3] * 4)
    assert (neighbours.currentIndex(), first) == (0, ranked[0][0])
    QTest.keyClick(neighbours, Qt.Key.Key_Down)
    assert tab.selection.target == ranked[1][0]


def test_walking_down_and_up_with_back_and_forward(window, tab, why):
    start, page = click_reddest(window, "2"), tab.inspector.node_page
    click(page.parts.buttons["children"])
    click_row(window, page.links.table, 1)
    child = why.children(start)[1].node
    assert tab.selection.target == child
    assert tab.stage.layer_bar.layers.current == "c1"
    click(page.parts.buttons["parents"])
    click_row(window, page.links.table, 0)
    assert tab.selection.target == why.parents(child)[0].node
    click(tab.inspector.back)
    press(window, "Alt+Left")
    assert tab.selection.target == start
    click(tab.inspector.forward)
    assert tab.selection.target == child


def test_the_table_sorts_and_the_map_of_links_can_be_clicked(window, tab, why):
    node, page = click_reddest(window, "2"), tab.inspector.node_page
    click(page.parts.buttons["children"])
    header = page.links.table.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(1) + 20, 5))
    assert page.links.table.link_model.links.shares[0] == why.children(node).shares.min()
    panel = page.links.link_map.panel_rects()[5]
    QTest.mouseClick(page.links.link_map, LEFT, pos=panel.topLeft().toPoint() + QPoint(2, 2))
    corner = why.children(node).indices[:, 2:].min(axis=0)
    assert tab.selection.target == core.Node("c1", (node.index[1], 5, *corner))


def test_ties_are_shown_as_ties(window, tab):
    window.session.explored.show(core.picture_from_array(np.zeros((9, 9), np.uint8), "blank"))
    settle(window)
    QTest.keyClick(tab.feature_bars.bars, Qt.Key.Key_End)
    settle(window)
    page = tab.inspector.node_page
    click(page.parts.buttons["children"])
    assert page.links.table.model().index(0, 1).data() == "tie 1/4096"
    assert "4,096 children tie" in page.links.key.text()


def test_only_this_node_maps_its_contribution_alone(window, tab, why):
    node = click_reddest(window, "2")
    click(tab.inspector.only)
    settle(window)
    shown = tab.stage.view.canvases[0].layer_map
    assert shown.layer == "pixels"
    inside = shown.values[why.receptive_field(node).slices].sum()
    assert inside == pytest.approx(why.contribution(node), rel=1e-4)
    assert shown.values.sum() == pytest.approx(inside, rel=1e-5)
    press(window, "Esc")
    settle(window)
    np.testing.assert_array_equal(tab.stage.view.canvases[0].layer_map.values, why.pixels)


def test_a_box_tells_its_evidence_and_its_kernels(window, tab, why):
    drag_along(tab.stage.view.canvases[0], [(0.499, 0.749), (0.3, 0.3), (0.001, 0.251)])
    settle(window)
    box, page = core.Box(64, 0, 192, 128), tab.inspector.evidence_page
    assert tab.selection.target == box
    assert f"inside hold {signed(why.pixels[box.slices].sum(), 3)}" in page.words.text()
    assert page.for_red.kernels[0] == why.evidence_in(box).argmax()


def test_two_clicks_lead_from_a_red_spot_to_its_kernels_origin(window, tab, why):
    pixel, about = click_reddest(window, "5"), tab.inspector.node_page.about
    click(about.behind.tiles[0])
    settle(window)
    kernel = np.abs(why.evidence_in(why.receptive_field(pixel))).argmax()
    origin = bundled.load_model().origins[kernel]
    assert about.seen.kernel.caption == f"kernel {kernel}"
    assert about.sources.origin_name.isVisible()
    assert about.sources.origin_name.text() == origin.name
    assert origin.label in about.sources.origin_class.text()
    assert not about.sources.origin_tile.isVisible()


def test_the_origin_is_shown_once_its_file_is_located(window, tab, tmp_path, monkeypatch):
    (path := tmp_path / "set" / "chair" / "a.png").parent.mkdir(parents=True)
    path.write_bytes(bundled.cutouts()["chair"].path.read_bytes())
    origin = core.KernelOrigin(
        "chair/a.png", core.open_picture(path).content_hash, "chair", 1, 9, 4
    )
    model = replace(bundled.load_model(), origins=(origin,) * 1000)
    window.session.models.choose(ModelSelection(model, "moved", bundled.model_path()))
    click_reddest(window, "2")
    sources = tab.inspector.node_page.about.sources
    for folder, found in ((tmp_path / "home", False), (tmp_path / "set", True)):
        monkeypatch.setattr(dialogs, "ask_folder", lambda *_, folder=folder: folder)
        click(sources.locate_button)
        settle(window)
        assert sources.origin_tile.isVisible() == found
    assert "does not hold chair/a.png" in window.toasts.texts[0]
    click(sources.origin_tile)
    settle(window)
    assert window.session.explored.explained.picture.path == path
    assert tab.selection.target.layer == "c2"


def test_nodes_can_be_selected_by_keyboard(window, tab, why):
    press(window, "N")
    row, column = np.unravel_index(np.abs(why.pixels).argmax(), why.pixels.shape)
    assert tab.selection.target == core.Node("pixels", (row, column))
    press(window, "Ctrl+Alt+Right")
    assert tab.selection.target == core.Node("pixels", (row, column + 1))


def test_a_selection_does_not_outlive_its_network(window, tab):
    click_reddest(window, "2")
    click(tab.inspector.only)
    window.session.models.choose(select_bundled("shapes"))
    settle(window)
    assert tab.selection.target is None
    assert window.session.explored.explained.request.only is None
