from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

import core
from core.base.text import signed, signed_small, unsigned_small
from explorer import bundled
from explorer.session.models import select_bundled
from explorer.state.model_selection import ModelSelection
from explorer.widgets import dialogs
from tests.explorer.driving import (
    SHIFT,
    click,
    click_at,
    click_row,
    drag_along,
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
    drag_along(canvas, [(np.array([column, row]) * stride + 0.5) / 256], modifiers=SHIFT)
    settle(window)
    return window.tabs.current.selection.target


def test_a_first_click_shows_the_pattern_and_steps_down_to_the_pixels(window, tab, why):
    page, canvas = tab.inspector.node_page, tab.stage.view.canvases[0]
    click_at(canvas, 0.68, 0.55)
    settle(window)
    node = tab.selection.target
    amount, field = why.contribution(node), why.receptive_field(node)
    assert (node.layer, page.contribution.text()) == ("s2", f"{signed(amount, 3)} for dalmatian")
    assert field.top < 0.55 * 256 < field.bottom
    assert field.left < 0.68 * 256 < field.right
    assert tab.selection.details.part.values.sum() == pytest.approx(amount, rel=1e-4)
    plain, mapped = (page.pictures.tile(n).image.astype(int) for n in (0, 1))
    assert (mapped[..., 2] - mapped[..., 0]).max() > 150 > (plain[..., 2] - plain[..., 0]).max()
    assert not page.child_table.isVisible()
    for layer, total in (("c1", amount), ("s1", amount), ("pixels", amount), ("pixels", why.score)):
        click(page.step_button)
        settle(window)
        assert canvas.layer_map.layer == layer
        assert canvas.layer_map.values.sum() == pytest.approx(total, rel=1e-3)
    click_at(canvas, 0.95, 0.05)
    settle(window)
    assert tab.selection.target is None
    assert tab.inspector.evidence_page.words.text().startswith("Next to nothing")


def test_the_details_show_cores_numbers_without_idle_links(window, tab, why):
    press(window, "Ctrl+I")
    for key in "2345":
        press(window, "Esc")
        node, page = click_reddest(window, key), tab.inspector.node_page
        assert page.facts.text() == f"Response {unsigned_small(why.value(node))}"
        assert page.contribution.text() == f"{signed_small(why.contribution(node))} for chair"
        for table, links in (
            (page.child_table, why.children(node)),
            (page.parent_table, why.parents(node)),
        ):
            assert table.isVisible() == bool(links)
            if links:
                assert table.rows.count == np.count_nonzero(links.amounts)
                assert table.rows.bar(0).figures[1] == signed_small(links[0].amount)


def test_the_nodes_under_the_pointer_are_listed_largest_first(window, tab, why):
    press(window, "Ctrl+I")
    first, neighbours = click_reddest(window, "3"), tab.inspector.node_page.neighbours
    ranked = why.nodes_at("c1", first.index[2] * 4, first.index[3] * 4)
    assert (neighbours.currentIndex(), first) == (0, ranked[0][0])
    QTest.keyClick(neighbours, Qt.Key.Key_Down)
    assert tab.selection.target == ranked[1][0]


def test_walking_down_and_up_with_back_and_forward(window, tab, why):
    start, page = click_reddest(window, "2"), tab.inspector.node_page
    click_row(page.child_table.rows, 1)
    press(window, "Ctrl+I")
    settle(window)
    child = why.children(start)[1].node
    assert tab.selection.target == child
    assert tab.stage.layer_bar.layers.current == "c1"
    page.parent_table.rows.setFocus(Qt.FocusReason.TabFocusReason)
    press(window, "Down")
    assert tab.selection.pointed == why.parents(child)[1].node
    press(window, "Return")
    assert tab.selection.target == why.parents(child)[1].node
    click(tab.inspector.back)
    press(window, "Alt+Left")
    assert tab.selection.target == start
    click(tab.inspector.forward)
    assert tab.selection.target == child


def test_nearly_equal_shares_look_nearly_equal(window, tab):
    press(window, "Z")
    press(window, "Ctrl+I")
    node, page = click_reddest(window, "2"), tab.inspector.node_page
    shares = window.session.explored.explained.why.children(node).shares
    assert 0.8 < (ratio := shares.min() / shares.max()) < 1
    assert page.child_words.text().startswith("Nearly equal shares")
    rows = page.child_table.rows
    assert min(rows.bar(n).length for n in range(rows.count)) == pytest.approx(ratio)


def test_an_edge_is_named_as_it_lies_in_the_picture(window, tab):
    y, x = np.mgrid[:256, :256]
    light_above = y + 0.668 * x < 214  # Rises to the right by 34°.
    window.session.explored.show(core.picture_from_array(np.uint8(255 * light_above), "edge"))
    settle(window)
    c1 = window.session.explored.explained.why.run.responses("c1")[3, :, 32, 32]
    tab.selection.select(core.Node("c1", (3, c1.argmax(), 32, 32)))
    settle(window)
    page = tab.inspector.node_page
    click_row(page.child_table.rows, 0)
    settle(window)
    assert page.neighbours.currentText().startswith("Coarsest 34° edge, light above")


def test_ties_are_shown_as_ties(window, tab):
    window.session.explored.show(core.picture_from_array(np.zeros((9, 9), np.uint8), "blank"))
    settle(window)
    press(window, "Ctrl+I")
    tab.selection.select(core.Node("c2", (0,)))
    settle(window)
    page = tab.inspector.node_page
    assert page.child_table.rows.bar(0).figures[0] == "0.0244%"
    assert page.child_table.heading.text() == "Made of 4,096 S2 nodes"
    assert page.child_words.text() == "They tie for the maximum, and share equally."


def test_only_this_node_maps_its_contribution_alone(window, tab, why):
    node = click_reddest(window, "2")
    press(window, "O")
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
    press(window, "R")
    press(window, "Ctrl+I")
    node, page = click_reddest(window, "2"), tab.inspector.node_page
    why = window.session.explored.explained.why
    assert page.parent_table.rows.bar(0).figures[1] == signed_small(why.contribution(node))
    page.parent_table.rows.chosen.emit(0)
    settle(window)
    weight = why.task.difference(why.classes)[0][node.index[0]]
    lead = unsigned_small(why.contribution(node) / weight)
    assert page.facts.text().startswith(f"Weight {signed_small(weight)} times {lead}, its")
    press(window, "O")
    settle(window)
    alone = tab.stage.view.canvases[0].layer_map.values
    assert alone.sum() == pytest.approx(why.contribution(node), rel=1e-4)


def test_a_box_tells_its_evidence_and_its_kernels(window, tab, why):
    drag_along(tab.stage.view.canvases[0], [(0.499, 0.749), (0.3, 0.3), (0.001, 0.251)])
    settle(window)
    box, page = core.Box(64, 0, 192, 128), tab.inspector.evidence_page
    assert tab.selection.target == box
    assert page.claim.text() == signed(why.pixels[box.slices].sum(), 3)
    assert page.patterns.features[0] == why.evidence_in(box).argmax()


def test_two_clicks_lead_from_a_red_spot_to_its_kernels_origin(window, tab, why):
    press(window, "Ctrl+I")
    pixel, page = click_reddest(window, "5"), tab.inspector.node_page
    click_row(page.behind, 0)
    settle(window)
    kernel = why.evidence_in(why.receptive_field(pixel)).argmax()
    origin = bundled.load_model().feature_origins[kernel]
    assert tab.selection.target == core.Node("c2", (kernel,))
    assert page.child_table.rows.count == 1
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
    press(window, "Ctrl+I")
    settle(window)
    click_row(tab.inspector.evidence_page.patterns, 0)
    settle(window)
    sources = tab.inspector.node_page.sources
    for folder, found in ((tmp_path / "home", False), (tmp_path / "set", True)):
        monkeypatch.setattr(dialogs, "ask_folder", lambda *_, folder=folder: folder)
        click(sources.locate_button)
        settle(window)
        assert sources.origin_tile.isVisible() == found
    assert "does not hold chair/a.png" in window.toasts.texts[0]
    gallery, kernel = window.session.gallery, tab.selection.target
    listed = list(gallery.scores.pictures)
    click_row(sources.origin_tile, 0)
    for keys, shown in (("", path), ("Alt+Left", listed[0].item.source), ("Alt+Right", path)):
        if keys:
            press(window, keys)
        settle(window)
        assert window.session.explored.explained.picture.path == shown
        assert (tab.selection.target, gallery.scores.pictures) == (kernel, listed)
        assert tab.browser.view.currentIndex().isValid() == (shown != path)
    press(window, "S")
    settle(window)
    assert window.session.notes.entry(origin.content_hash).starred
    gallery.go_to(listed[1])
    settle(window)
    assert not tab.inspector.back.isVisible()


def test_nodes_can_be_selected_by_keyboard(window, tab, why):
    press(window, "3")
    settle(window)
    press(window, "N")
    flat = np.abs(why.contributions("c1").sum(axis=(0, 1)))
    row, column = np.unravel_index(flat.argmax(), flat.shape)
    assert tab.selection.target.index[2:] == (row, column)
    press(window, "Ctrl+Alt+Right")
    assert tab.selection.target.index[2:] == (row, column + 1)


def test_a_selection_does_not_outlive_its_network(window, tab):
    click_reddest(window, "2")
    press(window, "O")
    window.session.models.choose(select_bundled("shapes"))
    settle(window)
    assert tab.selection.target is None
    assert window.session.explored.explained.request.only is None
