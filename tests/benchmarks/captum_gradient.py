"""For comparison: a bare gradient of the same network, in PyTorch with Captum, where installed."""

from importlib.util import find_spec

import numpy as np

from explorer import bundled
from tests.benchmarks.explaining import photos
from tests.benchmarks.harness import Row, skipped

_WORK = "For comparison: a PyTorch and Captum gradient"


def port(model):
    """The score of a batch (picture, 1, row, column) as a function that PyTorch can derive."""
    import torch
    from torch.nn import functional as nn

    config, task = model.network.config, model.task()
    filters = torch.tensor(model.network.filters[:, :, 0]).flatten(0, 1)[:, None]
    kernels = torch.tensor(model.network.kernels)
    weights = torch.tensor(task.difference(task.classes)[0], dtype=torch.float32)

    def mirrored(maps, size):
        return nn.pad(maps, [size // 2] * 4, mode="reflect")

    def window_sums(maps, size, stride=1, padding=0):
        down = nn.avg_pool2d(maps, (size, 1), (stride, 1), (padding, 0), divisor_override=1)
        return nn.avg_pool2d(down, (1, size), (1, stride), (0, padding), divisor_override=1)

    def contrast(images):
        size, count = config.contrast_window, config.contrast_window**2
        padded = mirrored(images, size)
        mean = window_sums(padded, size) / count
        variance = (window_sums(padded**2, size) - count * mean**2) / (count - 1)
        return (images - mean) / torch.sqrt(variance + 1)

    def c1(enhanced):
        padded = mirrored(enhanced, config.s1_size)
        norms = window_sums(padded**2, config.s1_size, config.s1_stride).clamp(min=1).sqrt()
        dots = nn.conv2d(padded, filters, stride=config.s1_stride).abs() / norms
        pooled = nn.max_pool2d(dots, config.c1_size, config.c1_stride, config.c1_size // 2)
        responses = torch.exp(2 * config.s1_beta * (pooled - 1))
        centred = responses - responses.mean(1, keepdim=True)
        return centred / centred.square().sum(1, keepdim=True).clamp(min=1).sqrt()

    def score(images):
        planes = c1(contrast(images)).unflatten(1, (config.scales, -1)).flatten(0, 1)
        steps = config.s2_stride, config.s2_size // 2
        energy = window_sums(planes.square().sum(1, keepdim=True), config.s2_size, *steps)
        dots = nn.conv2d(planes, kernels, None, *steps) / energy.clamp(config.s2_norm_floor).sqrt()
        best = dots.flatten(2).max(2).values.unflatten(0, (-1, config.scales)).amax(1)
        return torch.exp(2 * config.s2_beta * (best - 1)) @ weights

    return score


def rows(floor):
    if not (find_spec("torch") and find_spec("captum")):
        return [skipped(_WORK, why="install torch and captum")]
    import torch
    from captum.attr import Saliency

    model, pictures = bundled.load_model(), photos()
    score = port(model)
    batches = [torch.tensor(picture)[None, None].requires_grad_() for picture in pictures]
    np.testing.assert_allclose(score(batches[0]).item(), model.score(pictures[0]), atol=1e-4)
    saliency = Saliency(score)
    figure = floor.of_calls(lambda batch: saliency.attribute(batch, abs=False), batches, rounds=3)
    return [Row(_WORK, figure, note=f"torch {torch.__version__}")]
