"""Naming a model by all that it holds, so that a stored result knows its model again."""

import hashlib
import json

from core.model.model import Model


def network_digest(model: Model) -> str:
    """Equal for models that differ in their tasks alone."""
    origins = [origin.content_hash for origin in model.feature_origins]
    return hashlib.sha256(json.dumps([model.network.fingerprint, origins]).encode()).hexdigest()


def model_digest(model: Model) -> str:
    """Saving and loading keep it. Unlike a `ModelMark`, it covers every task and its pictures."""
    digest = hashlib.sha256(network_digest(model).encode())
    for task in model.tasks:
        split = [(each.name, each.label, each.content_hash, each.held_out) for each in task.split]
        digest.update(
            json.dumps([task.name, task.classes, float(task.temperature), split]).encode()
        )
        for numbers in (task.weights, task.biases):
            digest.update(numbers.astype("<f8").tobytes())
    return digest.hexdigest()
