"""The overlay and the clicks, against positions worked out here from the strides alone."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QPointF
from PyQt6.QtGui import QColor

from core.families.hmax.config import NetworkConfig
from core.families.hmax.layers import layers_of
from core.imaging.colours import contribution_scale
from core.imaging.pictures import picture_from_array
from core.model.maps import LayerMap
from explorer.widgets.canvas import PictureCanvas
from tests.explorer.driving import NO_BUTTON, SHIFT, mouse, press, wait_until

STRIDES = {"s2": 8, "c1": 4, "s1": 2, "pixels": 1}
KEYS = {"s2": "2", "c1": "3", "s1": "4", "pixels": "5"}
SIZES = [(600, 200), (200, 600)]
POINTS = [(0.002, 0.002), (0.998, 0.002), (0.002, 0.998), (0.998, 0.998), (0.502, 0.502)]


def nearest_node(unit, stride):
    centres = np.arange(0, 256, stride) + 0.5
    return int(np.abs(centres - unit * 256).argmin())


def position_of(canvas, size, x, y):
    """Where a point lies in the widget: fitted and centred, then panned no further than an edge."""
    scale = canvas.camera.zoom * min(canvas.width() / size[0], canvas.height() / size[1])
    centre, position = canvas.camera.centre, []
    for unit, room, length, middle in (
        (x, canvas.width(), size[0] * scale, centre.x()),
        (y, canvas.height(), size[1] * scale, centre.y()),
    ):
        start = np.clip(room / 2 - middle * length, room - length, 0)
        position.append((start if length > room else (room - length) / 2) + unit * length)
    return QPointF(*position)


def noise(size):
    pixels = np.random.default_rng(0).integers(0, 256, size[::-1], np.uint8)
    return picture_from_array(pixels, "noise")


@pytest.mark.parametrize("size", SIZES)
def test_a_click_selects_the_node_beneath(open_window, size):
    window = open_window()
    stage, explored = window.tabs.current.stage, window.session.explored
    explored.show(noise(size))
    for layer, stride in STRIDES.items():
        press(window, KEYS[layer])
        wait_until(lambda: not explored.busy)
        (canvas,) = stage.view.canvases
        assert canvas.layer_map.layer == layer
        for zoom in (1, 5):
            for x, y in POINTS:
                stage.camera.look_at(QPointF(x, y), zoom)
                position = position_of(canvas, size, x, y)
                mouse(canvas, QEvent.Type.MouseButtonPress, position)
                mouse(
                    canvas,
                    QEvent.Type.MouseButtonRelease,
                    position,
                    held=NO_BUTTON,
                    modifiers=SHIFT,
                )
                node = stage.selection.target
                assert node.layer == layer
                assert node.index[-2:] == (nearest_node(y, stride), nearest_node(x, stride))
                ranked = explored.explained.why.nodes_at(layer, y * 256, x * 256)
                assert node == ranked[0][0]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("layer", STRIDES)
def test_a_node_is_painted_where_it_lies(qtbot, size, layer):
    stride, canvas = STRIDES[layer], PictureCanvas()
    qtbot.addWidget(canvas)
    canvas.resize(900, 900)
    canvas.opacity = 1.0
    canvas.set_picture(noise(size).rgba)
    row, column = 40 // stride, 200 // stride
    values = np.zeros((256 // stride,) * 2, np.float32)
    values[row, column] = 1
    scale = contribution_scale(1.0)
    canvas.set_map(
        LayerMap(
            layer,
            "",
            values,
            next(e.grid for e in layers_of(NetworkConfig(), 1) if e.name == layer),
        ),
        scale,
    )
    x, y = (column * stride + 0.5) / 256, (row * stride + 0.5) / 256
    for zoom in (1, 6):
        canvas.camera.look_at(QPointF(x, y), zoom)
        image = canvas.grab().toImage()
        pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint32)
        red = pixels.reshape(image.height(), -1) == QColor(*scale.palette.table[-1]).rgb()
        rows, columns = np.nonzero(red)
        expected = position_of(canvas, size, x, y) * image.devicePixelRatio()
        assert columns.mean() + 0.5 == pytest.approx(expected.x(), abs=0.75)
        assert rows.mean() + 0.5 == pytest.approx(expected.y(), abs=0.75)


def test_all_of_this_holds_at_screen_scale_1_5():
    """Qt fixes the scale when it starts, so this takes another process."""
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not screen_scale"]
    run = subprocess.run(
        command,
        env=os.environ | {"QT_SCALE_FACTOR": "1.5"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout
