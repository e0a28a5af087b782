"""Dragging in the composer with imported networks, in the real window, in onnxruntime passes."""

import statistics

import core
from explorer import bundled
from explorer.state.model_selection import ModelSelection
from tests.benchmarks.dragging import object_drag, open_composer
from tests.benchmarks.harness import Row, skipped, timed
from tests.benchmarks.networks import NETWORKS, bare_pass

_WORK, _MUST, _GOAL = "Between fresh maps in a drag, {}", 2, 1.2
_ROUNDS = 3


def row_of(name, apps):
    try:
        model = core.import_network(NETWORKS[name][0])
    except core.HmaxError as error:
        return skipped(_WORK.format(name), _MUST, _GOAL, "passes", str(error))
    bare = bare_pass(model, core.load_image(bundled.welcome_picture_path(), model.network.input))
    app, tab, watch = open_composer(ModelSelection(model, name))
    apps.append(app)  # The theme would go with it.
    window = tab.window()
    drag, ratios = object_drag(window, tab), []
    for _ in range(_ROUNDS):
        between, _ = watch.drag(*drag)
        ratios.append(between / statistics.median(timed(bare) for _ in range(9)))
    window.close()
    note = f"{1 / between:.0f} a second, on {app.platformName()}"
    return Row(_WORK.format(name), statistics.median(ratios), _MUST, _GOAL, "passes", note)


def rows(floor):
    apps = []
    return [row_of(name, apps) for name in ("ResNet-18", "ViT-T", "ConvNeXt-T", "Swin-T")]
