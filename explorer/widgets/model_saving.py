"""The one way to save a model, wherever it was made."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtWidgets import QWidget

import core
from explorer.session.models import KeptModels
from explorer.state.model_selection import ModelSelection
from explorer.state.settings import Settings
from explorer.widgets import dialogs

MODEL_FILES = "Models (*.hmax);;All files (*)"
_NETWORK_FILES = "Networks to deploy (*.onnx)"


def ask_model_path(
    settings: Settings, model_selection: ModelSelection, parent: QWidget
) -> Path | None:
    suggestion, kinds = f"{model_selection.name[:80]}.hmax", MODEL_FILES
    if not core.export_obstacle(model_selection.model, model_selection.task_name):
        kinds = kinds.replace(";;", f";;{_NETWORK_FILES};;")
    return dialogs.ask_save_path(parent, settings, "Save Model", suggestion, kinds)


def ask_network_path(
    settings: Settings, model_selection: ModelSelection, parent: QWidget
) -> Path | None:
    suggestion = f"{model_selection.name[:80]}.onnx"
    return dialogs.ask_save_path(parent, settings, "Export the Network", suggestion, _NETWORK_FILES)


def save_model_as(
    kept: KeptModels,
    model_selection: ModelSelection,
    parent: QWidget,
    then: Callable[[ModelSelection], object] = lambda _: None,
    failed: Callable[[Exception], None] | None = None,
) -> None:
    if path := ask_model_path(kept.settings, model_selection, parent):
        kept.save(model_selection, path, then, failed)


def models_are_safe(kept: KeptModels, window: QWidget) -> bool:
    """Before quitting. Saving takes a moment, so it says no, and closes the window afterwards."""
    at_risk = kept.at_risk
    if not at_risk:
        return True
    names = ", ".join(f"“{each.name}”" for each in at_risk)
    several = len(at_risk) > 1
    text = f"The models {names} have" if several else f"The model {names} has"
    answers = ("Save Each…", "Discard All") if several else ("Save…", "Discard")
    answer = dialogs.ask(window, "Unsaved Model", f"{text} not been saved.", *answers)
    if answer == answers[0]:
        _save_each(kept, at_risk, window)
    return answer == answers[1]


def _save_each(kept: KeptModels, choices: list[ModelSelection], window: QWidget) -> None:
    if choices:
        save_model_as(kept, choices[0], window, lambda _: _save_each(kept, choices[1:], window))
    else:
        window.close()
