from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

import core
from core.base.text import signed, signed_small, unsigned_small
from explorer import bundled
from explorer.panels.inspector.marks import SelectionMarks
from explorer.session.models import select_bundled
from explorer.state.model_selection import ModelSelection
from explorer.widgets import dialogs
from tests.explorer.driving import (
    LEFT,
    NO_BUTTON,
    click,
    click_at,
    drag_along,
    mouse,
    press,
    settle,
)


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


def row_centre(table, row):
    return table.visualRect(table.model().index(row, 0)).center()


def click_row(window, table, row):
    QTest.mouseClick(table.viewport(), LEFT, pos=row_centre(table, row))
    settle(window)


def marks_of(tab):
    canvas = tab.stage.view.canvases[0]
    return canvas, canvas.findChild(SelectionMarks)


def test_a_click_shows_cores_numbers_at_once_without_idle_links(window, tab, why):
    for key in "2345":
        press(window, "Esc")
        node, page = click_reddest(window, key), tab.inspector.node_page
        assert page.summary.facts.text().startswith(f"Response {unsigned_small(why.value(node))}")
        assert page.summary.contribution.text() == signed_small(why.contribution(node))
        assert page.summary.favours.text() == "for chair"
        assert page.summary.patch.isVisible() == (node.layer != "pixels")
        for table, links in (
            (page.child_table, why.children(node)),
            (page.parent_table, why.parents(node)),
        ):
            assert table.isVisible() == bool(links)
            assert table.model().rowCount() == np.count_nonzero(links.amounts)
            if links:
                assert table.model().index(0, 2).data() == signed_small(links[0].amount)
                assert table.geometry().bottom() < tab.inspector.height()


def test_the_nodes_under_the_pointer_are_listed_largest_first(window, tab, why):
    first, neighbours = click_reddest(window, "3"), tab.inspector.node_page.neighbours
    ranked = why.nodes_at("c1", first.index[2] * 4, first.index[3] * 4)
    assert (neighbours.currentIndex(), first) == (0, ranked[0][0])
    QTest.keyClick(neighbours, Qt.Key.Key_Down)
    assert tab.selection.target == ranked[1][0]


def test_walking_down_and_up_with_back_and_forward(window, tab, why):
    start, page = click_reddest(window, "2"), tab.inspector.node_page
    click_row(window, page.child_table, 1)
    child = why.children(start)[1].node
    assert tab.selection.target == child
    assert tab.stage.layer_bar.layers.current == "c1"
    page.parent_table.setFocus(Qt.FocusReason.TabFocusReason)
    press(window, "Down")
    assert tab.selection.pointed == why.parents(child)[1].node
    press(window, "Return")
    assert tab.selection.target == why.parents(child)[1].node
    click(tab.inspector.back)
    press(window, "Alt+Left")
    assert tab.selection.target == start
    click(tab.inspector.forward)
    assert tab.selection.target == child


def test_nearly_equal_shares_look_nearly_equal(window, tab, why):
    node, page = click_reddest(window, "2"), tab.inspector.node_page
    shares, model = why.children(node).shares, page.child_table.model()
    assert 0.8 < (ratio := shares.min() / shares.max()) < 1
    assert page.child_words.text().startswith("Nearly equal shares")
    marks = marks_of(tab)[1]
    assert min(mark.size for mark in marks.links.marks) >= ratio
    assert (marks.links.key, marks.loupe()) == (f"{len(shares)} nearly equal parts", None)
    header = page.child_table.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(1) + 20, 5))
    assert model.bar_length(0) == pytest.approx(ratio)  # The smallest now comes first.
    press(window, "R")
    settle(window)
    assert page.child_words.text().startswith("The largest")
    assert marks.links.key == "Longer edge, larger share"


def test_the_loupe_shows_the_children_where_they_lie_and_a_click_walks_there(window, tab):
    press(window, "R")
    node, page = click_reddest(window, "4"), tab.inspector.node_page
    why = window.session.explored.explained.why
    canvas, marks = marks_of(tab)
    area, to_loupe = marks.loupe()
    field = why.receptive_field(node)
    assert not area.intersects(canvas.box_rect(field, why.network.input))
    row, column = why.children(node)[1].node.index
    spot = to_loupe.map(QPointF(column + 0.5, row + 0.5))
    assert canvas.grab().toImage().pixelColor(spot.toPoint()).name() == "#ffffff"
    mouse(
        page.parent_table.viewport(),
        QEvent.Type.MouseMove,
        row_centre(page.parent_table, 0),
        NO_BUTTON,
        NO_BUTTON,
    )
    assert (marks.links.of_parents, tab.selection.pointed) == (True, why.parents(node)[0].node)
    QApplication.sendEvent(page.parent_table.viewport(), QEvent(QEvent.Type.Leave))
    click_at(canvas, canvas.to_picture(spot).x(), canvas.to_picture(spot).y())
    assert tab.selection.target == core.Node("pixels", (row, column))


def test_an_edge_is_drawn_and_named_as_it_lies_in_the_picture(window, tab):
    y, x = np.mgrid[:256, :256]
    light_above = y + 0.668 * x < 214  # Rises to the right by 34°.
    window.session.explored.show(core.picture_from_array(np.uint8(255 * light_above), "edge"))
    settle(window)
    c1 = window.session.explored.explained.why.run.responses("c1")[3, :, 32, 32]
    tab.selection.select(core.Node("c1", (3, c1.argmax(), 32, 32)))
    settle(window)
    page = tab.inspector.node_page
    assert marks_of(tab)[1].links.marks[-1].angle == pytest.approx(34, abs=0.5)
    click_row(window, page.child_table, 0)
    assert page.neighbours.currentText().startswith("Coarsest 34° edge, light above")


def test_ties_are_shown_as_ties(window, tab):
    window.session.explored.show(core.picture_from_array(np.zeros((9, 9), np.uint8), "blank"))
    settle(window)
    QTest.keyClick(tab.feature_bars.bars, Qt.Key.Key_End)
    settle(window)
    page = tab.inspector.node_page
    assert page.child_table.model().index(0, 1).data() == "0.0244%"
    assert (
        page.child_table.model().headerData(0, Qt.Orientation.Horizontal)
        == "Made of 4,096 S2 nodes"
    )
    assert page.child_words.text() == "They tie for the maximum, and share equally."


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


def test_under_the_decisive_rule_a_kernel_counts_by_its_lead(window, tab):
    click(tab.stage.layer_bar.rules.buttons["decisive"])
    node, page = click_reddest(window, "2"), tab.inspector.node_page
    why = window.session.explored.explained.why
    assert page.parent_table.model().index(0, 2).data() == signed_small(why.contribution(node))
    click_row(window, page.parent_table, 0)
    weight = why.task.difference(why.classes)[0][node.index[0]]
    lead = unsigned_small(why.contribution(node) / weight)
    assert page.summary.facts.text().startswith(f"Weight {signed_small(weight)} times {lead}, its")
    click(tab.inspector.only)
    settle(window)
    alone = tab.stage.view.canvases[0].layer_map.values
    assert alone.sum() == pytest.approx(why.contribution(node), rel=1e-4)


def test_a_box_tells_its_evidence_and_its_kernels(window, tab, why):
    drag_along(tab.stage.view.canvases[0], [(0.499, 0.749), (0.3, 0.3), (0.001, 0.251)])
    settle(window)
    box, page = core.Box(64, 0, 192, 128), tab.inspector.evidence_page
    assert tab.selection.target == box
    assert page.claim.text() == signed(why.pixels[box.slices].sum(), 3)
    assert page.for_red.kernels[0] == why.evidence_in(box).argmax()


def test_two_clicks_lead_from_a_red_spot_to_its_kernels_origin(window, tab, why):
    pixel, page = click_reddest(window, "5"), tab.inspector.node_page
    click(page.behind.tiles[0])
    settle(window)
    kernel = np.abs(why.evidence_in(why.receptive_field(pixel))).argmax()
    origin = bundled.load_model().feature_origins[kernel]
    assert page.summary.pattern.caption == f"kernel {kernel}"
    assert page.child_table.model().rowCount() == 1
    assert page.child_words.text().endswith("4,095 others get none.")
    assert page.sources.origin_name.isVisible()
    assert page.sources.origin_name.text() == origin.name
    assert origin.label in page.sources.origin_class.text()
    assert not page.sources.origin_tile.isVisible()


def test_the_origin_is_shown_once_its_file_is_located(window, tab, tmp_path, monkeypatch):
    (path := tmp_path / "set" / "chair" / "a.png").parent.mkdir(parents=True)
    path.write_bytes(bundled.cutouts()["chair"].path.read_bytes())
    origin = core.KernelOrigin(
        "chair/a.png", core.open_picture(path).content_hash, "chair", 1, 9, 4
    )
    model = replace(bundled.load_model(), feature_origins=(origin,) * 1000)
    window.session.models.choose(ModelSelection(model, "moved", bundled.model_path()))
    click_reddest(window, "2")
    click(tab.inspector.node_page.summary.pattern)
    settle(window)
    sources = tab.inspector.node_page.sources
    for folder, found in ((tmp_path / "home", False), (tmp_path / "set", True)):
        monkeypatch.setattr(dialogs, "ask_folder", lambda *_, folder=folder: folder)
        click(sources.locate_button)
        settle(window)
        assert sources.origin_tile.isVisible() == found
    assert "does not hold chair/a.png" in window.toasts.texts[0]
    gallery, kernel = window.session.gallery, tab.selection.target
    listed = list(gallery.scores.items)
    click(sources.origin_tile)
    for keys, shown in (("", path), ("Alt+Left", listed[0].source), ("Alt+Right", path)):
        if keys:
            press(window, keys)
        settle(window)
        assert window.session.explored.explained.picture.path == shown
        assert (tab.selection.target, gallery.scores.items) == (kernel, listed)
        assert tab.browser.view.currentIndex().isValid() == (shown != path)
    press(window, "S")
    settle(window)
    assert window.session.notes.starred(origin.content_hash)
    gallery.go_to(1)
    settle(window)
    assert not tab.inspector.back.isEnabled()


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
