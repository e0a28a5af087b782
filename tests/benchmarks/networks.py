"""Explaining a ResNet from the model hub, in passes: bare onnxruntime runs with as many threads."""

import statistics
from importlib.util import find_spec

import numpy as np

import core
from core.base.onnx_sessions import thread_count
from core.base.progress import ignore_progress
from core.families.onnx.graph import INPUT
from core.importing.sources import file_source
from explorer import bundled
from tests.benchmarks.harness import Row, skipped, timed

RESNETS = {"ResNet-18": "timm/resnet18.a1_in1k", "ResNet-50": "timm/resnet50.a1_in1k"}
_ROUNDS = 5


def bare_pass(source, model):
    """The graph as imported, with onnxruntime's own optimisations and nothing of ours."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    graph = file_source(source, ignore_progress).graph()
    for axis, side in zip(
        graph.graph.input[0].type.tensor_type.shape.dim[2:], model.network.input.shape, strict=False
    ):
        axis.dim_value = side
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return lambda planes: session.run(None, {graph.graph.input[0].name: planes})[0]


def in_passes(work, inputs, bare, planes):
    """The median over rounds, each of which times both."""
    work(inputs[0])
    return statistics.median(
        statistics.median(timed(work, each) for each in inputs)
        / statistics.median(timed(bare, each) for each in planes)
        for _ in range(_ROUNDS)
    )


def port(model):
    """The same ResNet as a PyTorch module, whose sums zennit can see."""
    import torch
    from torch import nn
    from zennit.layer import Sum

    graph, task = model.network.definition.graph, model.task()

    def weighted(layer, weights, biases):
        layer.weight.data, layer.bias.data = (
            torch.tensor(each).float() for each in (weights, biases)
        )
        return layer

    def layer(step):
        window = [step.attributes.get(name) for name in ("kernel_shape", "strides", "pads")]
        if step.kind == "Conv":
            weights, biases = (graph.constants[name] for name in step.inputs[1:])
            plain = nn.Conv2d(weights.shape[1], len(weights), *window[:2], window[2][:2])
            return weighted(plain, weights, biases)
        if step.kind == "MaxPool":
            return nn.MaxPool2d(*window[:2], window[2][:2])
        others = {"Relu": nn.ReLU(), "Add": Sum(), "ReduceMean": nn.AdaptiveAvgPool2d(1)}
        return (others | {"Reshape": nn.Flatten()})[step.kind]

    class Port(nn.Module):
        def __init__(self):
            super().__init__()
            self.steps = nn.ModuleList(map(layer, graph.operations))
            self.head = weighted(nn.Linear(*task.weights.shape[::-1]), task.weights, task.biases)

        def forward(self, planes):
            values = {INPUT: planes}
            for step, module in zip(graph.operations, self.steps, strict=True):
                inputs = [values[name] for name in graph.computed(step)]
                values[step.output] = module(torch.stack(inputs, -1) if inputs[1:] else inputs[0])
            return self.head(values[graph.output])

    return Port().eval().requires_grad_(False)


def zennit_row(name, model, bare, planes):
    work = f"For comparison: zennit's EpsilonPlusFlat, {name}"
    if not (find_spec("torch") and find_spec("zennit")):
        return skipped(work, unit="passes", why="install torch and zennit")
    import torch
    from zennit.attribution import Gradient
    from zennit.composites import EpsilonPlusFlat

    torch.set_num_threads(thread_count())
    module, batches = port(model), [torch.tensor(each) for each in planes]
    np.testing.assert_allclose(module(batches[0]), bare(planes[0]), atol=1e-3)
    wanted = torch.eye(len(model.task().classes))[:1]
    with Gradient(module, EpsilonPlusFlat()) as attribute:
        figure = in_passes(lambda batch: attribute(batch, wanted), batches, bare, planes)
    return Row(work, figure, unit="passes", note=f"torch {torch.__version__}")


def rows_of(name, source):
    try:
        model = core.import_network(source)
    except core.DownloadError:
        return [skipped(f"Explain {name}", 4, 2.2, "passes", f"{source} could not be downloaded")]
    paths = [bundled.welcome_picture_path(), *(place.path for place in bundled.places().values())]
    images = [core.load_image(path, model.network.input) for path in paths[:6]]
    planes = [model.network.preprocessing.apply(image)[None] for image in images]
    bare, last = bare_pass(source, model), model.network.map_layers[0].name
    full = in_passes(lambda image: model.explain(image).pixels, images, bare, planes)
    first = in_passes(lambda image: model.explain(image).contributions(last), images, bare, planes)
    milliseconds = 1000 * statistics.median(timed(bare, each) for each in planes)
    note = f"{full * milliseconds:.0f} ms; a pass is {milliseconds:.0f} ms"
    return [
        Row(f"Explain a photo down to the pixels, {name}", full, 4, 2.2, "passes", note),
        Row(f"Explain it down to the last stage, as a drag does, {name}", first, unit="passes"),
        zennit_row(name, model, bare, planes),
    ]


def rows(floor):
    return [row for name, source in RESNETS.items() for row in rows_of(name, source)]
