import io
import xml.etree.ElementTree as ET
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image

from core import NetworkConfig, SaveError, UsageError
from core.base.geometry import Region
from core.families.hmax.layers import layers_of
from core.imaging.colours import contribution_scale
from core.model.maps import LayerMap
from core.reports.figures import new_figure, save_figure
from core.reports.map_figures import MapFigure, Panel

SCALE, CLASSES = contribution_scale(0.25), ("chair", "dalmatian")


def map_figure(*given, **options):
    return MapFigure(*given, **options).drawn()


def map_figure_png(*given, width_px, **options):
    return MapFigure(*given, **options).png(width_px)


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")).astype(int)


def bounds(mask):
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def marked(layer="s2", size=(60, 40)):
    """A white picture that is black on the cell of one node, and a map that is red there."""
    grid = next(each.grid for each in layers_of(NetworkConfig(), 1) if each.name == layer)
    row, column = grid.rows.count // 4, 5 * grid.rows.count // 8
    values = np.zeros((grid.rows.count, grid.rows.count), np.float32)
    values[row, column] = 1
    y, x = (np.array(grid.rows.cell(node)) / 256 for node in (row, column))
    rgba = np.full((size[1], size[0], 4), 255, np.uint8)
    rgba[slice(*np.rint(y * size[1]).astype(int)), slice(*np.rint(x * size[0]).astype(int)), :3] = 0
    return Panel(rgba, LayerMap(layer, layer, values, grid)), Region(x[0], y[0], x[1], y[1])


@pytest.mark.parametrize("layer", ["s2", "c1", "s1", "pixels"])
@pytest.mark.parametrize("size", [(600, 200), (200, 600)])
@pytest.mark.parametrize("zoom", [Region(), Region(0.5, 0.125, 0.75, 0.5)])
def test_a_node_lies_over_its_own_part_of_the_picture(layer, size, zoom):
    panel, cell = marked(layer, size)
    figure = map_figure([panel], SCALE, CLASSES, opacity=1, zoom=zoom)
    data = io.BytesIO()
    save_figure(figure, data, width_px=800)
    pixels, place = decoded(data.getvalue()), figure.axes[0].get_position()
    left, width = place.x0 * 800, place.width * 800
    top, height = (1 - place.y1) * len(pixels), place.height * len(pixels)
    span = np.array([zoom.right - zoom.left, zoom.bottom - zoom.top])
    assert width / height == pytest.approx(size[0] * span[0] / (size[1] * span[1]), rel=0.01)
    corners = (np.reshape(cell, (2, 2)) - zoom[:2]) / span * (width, height) + (left, top)
    pixels = pixels[: int(top + height)]
    redness = (pixels[..., 0] - 74) * (pixels[..., 2] < 110)  # Zero on green and on white.
    red = redness > redness.max() / 2
    assert bounds(red) == pytest.approx(corners.ravel(), abs=1.5)
    picture = decoded(map_figure_png([panel], SCALE, CLASSES, opacity=0, zoom=zoom, width_px=800))
    one_pixel = width / size[0] / span[0]
    dark = picture[: len(pixels), :, 0] < 200
    assert bounds(dark) == pytest.approx(bounds(red), abs=1 + one_pixel / 2)


def test_transparency_lies_on_mid_grey_and_boxes_are_drawn():
    clear = [Panel(np.zeros((10, 10, 4), np.uint8))]
    plain = decoded(map_figure_png(clear, None, CLASSES, width_px=777))
    assert plain.shape[1] == 777
    assert (plain[300, 388] == 128).all()
    boxes = [Region(0.25, 0.25, 0.75, 0.5)]
    marks = [Panel(clear[0].rgba, boxes=boxes)]
    boxed = decoded(map_figure_png(marks, None, CLASSES, width_px=777))
    left, top, right, bottom = bounds((plain < 200).all(axis=2))
    wanted = np.array(boxes[0]) * (right - left) + (left, top) * 2
    assert bottom - top == pytest.approx(right - left, abs=1)
    assert bounds((boxed != plain).any(axis=2)) == pytest.approx(wanted, abs=4)


def test_the_legend_has_real_values_between_blue_and_red():
    figure = map_figure([marked()[0]], SCALE, CLASSES)
    assert {t.get_text() for t in figure.texts} >= {"−0.25", "0", "+0.25"}
    x_of = {text.get_text(): text.get_position()[0] for text in figure.texts}
    assert x_of["dalmatian"] < 0.5 < x_of["chair"]


@pytest.mark.parametrize("name", [r"$\bad{$.png", "<b>x</b>--&\x01\udcff椅", "long name " * 60])
def test_any_name_is_plain_text_that_fits(tmp_path, name):
    panel = marked()[0]
    figure = map_figure(
        [Panel(panel.rgba, panel.layer_map, name)] * 3, SCALE, (name, name), title=name
    )
    save_figure(figure, tmp_path / "figure.SVG")
    assert ET.parse(tmp_path / "figure.SVG").getroot().tag.endswith("svg")
    assert not any(text.get_parse_math() for text in figure.findobj(Text))
    for text in figure.texts:
        extent = text.get_window_extent(dpi=figure.dpi)
        assert 0 <= extent.x0 <= extent.x1 <= figure.bbox.width


def test_other_plots_keep_their_labels_literal_too(tmp_path):
    figure = new_figure(4, 3)
    figure.subplots().bar([r"$\bad$", r"$\worse$"], [1, 2])
    save_figure(figure, tmp_path / "bars.png", width_px=400)
    assert decoded((tmp_path / "bars.png").read_bytes()).shape == (300, 400, 3)


def test_threads_draw_the_same_figure():
    def draw(_):
        return map_figure_png([marked()[0]], SCALE, CLASSES, title="same", width_px=300)

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(draw, range(3)))) == 1


@pytest.mark.parametrize(
    ("name", "options", "error"),
    [
        ("missing/a.png", {}, SaveError),
        ("a.doc", {}, SaveError),
        ("a.png", {"width_px": 10**6}, UsageError),
        ("a.png", {"zoom": Region(1.5, 0, 2, 1)}, UsageError),
    ],
)
def test_a_failed_export_says_so_and_leaves_nothing(tmp_path, name, options, error):
    figure = MapFigure([marked()[0]], SCALE, CLASSES, zoom=options.get("zoom"))
    with pytest.raises(error):
        figure.save(tmp_path / name, options.get("width_px", 1600))
    assert not list(tmp_path.iterdir())
