"""Dragging in the composer with a ResNet-18, through the real window, in onnxruntime passes."""

import statistics

import core
from explorer import bundled
from explorer.state.model_selection import ModelSelection
from tests.benchmarks.dragging import object_drag, open_composer
from tests.benchmarks.harness import Row, skipped, timed
from tests.benchmarks.networks import RESNETS, bare_pass

_WORK, _MUST, _GOAL = "Between fresh maps in a drag, ResNet-18", 2, 1.2
_ROUNDS = 3


def rows(floor):
    try:
        model = core.import_network(source := RESNETS["ResNet-18"])
    except core.DownloadError:
        return [skipped(_WORK, _MUST, _GOAL, "passes", "it could not be downloaded")]
    image = core.load_image(bundled.welcome_picture_path(), model.network.input)
    bare, planes = bare_pass(source, model), model.network.preprocessing.apply(image)[None]
    app, tab, watch = open_composer(ModelSelection(model, "ResNet-18"))
    window = tab.window()
    drag, ratios = object_drag(window, tab), []
    for _ in range(_ROUNDS):
        between, _ = watch.drag(*drag)
        ratios.append(between / statistics.median(timed(bare, planes) for _ in range(9)))
    window.close()
    note = f"{1 / between:.0f} a second, on {app.platformName()}"
    return [Row(_WORK, statistics.median(ratios), _MUST, _GOAL, "passes", note)]
