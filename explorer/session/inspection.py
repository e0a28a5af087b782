"""One picture under explanation: what was asked, and the answer on show."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from core.analysis.measured_map import MeasuredMap
from core.base.arrays import Bytes
from core.base.errors import HmaxError
from core.model.nodes import Node
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import Channel, single_shot
from explorer.session.messages import Messages, describe_failure
from explorer.session.models import Models
from explorer.state.explained import (
    ExplainedPicture,
    ExplainRequest,
    Frame,
    Source,
    explain_picture,
    may_draft,
    measure_more,
)
from explorer.state.model_selection import ModelSelection
from explorer.state.view import Look, View

_GRACE_MS = 150
_REST_MS = 250


class Inspection(QObject):
    """Explains a picture off the window's thread, and keeps the answer on show.

    `explained` holds the picture with its explanation, so the two change as one.
    An outdated answer stays for a moment, to avoid flicker, and is then taken down. Only during
    `drag` does the picture run ahead of its map.
    """

    changed = pyqtSignal()
    """`explained`, `failure`, `busy` or `measuring` changed."""
    moved = pyqtSignal()
    """`live_pixels` changed."""
    view_changed = pyqtSignal()
    """`view` changed, or the `network` that decides which views there are."""
    look_changed = pyqtSignal()

    def __init__(self, models: Models, jobs: Jobs, messages: Messages, view: View) -> None:
        super().__init__()
        self.network = models.current.model.network
        self.view, self.look = view.fitted(self.network), Look()
        """`view` is always one that the network offers."""
        self._wanted = view
        """As it was asked for, to come back with a layer or a network that offers it."""
        self.source: Source | None = None
        self.only: Node | None = None
        self._truths: tuple[str, ...] = ()
        self._pair: tuple[str, str] | None = None
        self.explained: ExplainedPicture | None = None
        self.failure: str | None = None
        self.live_pixels: Bytes | None = None
        self.measuring = False
        """Whether the measured map on show is still filling in."""
        self.former_classes: tuple[str, str] | None = None
        """What red and blue meant in this picture or scene just before, if it has changed."""
        self._coloured: tuple[ExplainRequest, tuple[str, str]] | None = None
        self._traced_rule = view.rule if not view.measured else ""
        self._known: tuple[ExplainRequest, MeasuredMap] | None = None
        self._jobs, self._erasures = jobs, Channel(jobs.erasures, self)
        self._models, self._messages = models, messages
        self._own_model: ModelSelection | None = None
        self._request: ExplainRequest | None = None
        self._latest: ExplainedPicture | None = None
        self._channel = Channel(jobs.interaction, self)
        self._grace = single_shot(self, self._take_down)
        self._rest = single_shot(self, self.finish_draft)
        models.changed.connect(self._follow_model)

    @property
    def model_selection(self) -> ModelSelection:
        return self._own_model or self._models.current

    @property
    def busy(self) -> bool:
        """Whether the whole answer to the newest request is still to come."""
        answered = self.explained is not None and self.explained.request is self._request
        waiting = self._request is not None and (self._request.draft or not answered)
        return waiting and self.failure is None

    def show(self, source: Source, truths: tuple[str, ...] = ()) -> None:
        previewed = self.live_pixels if self.source is None else None
        self.source, self._truths, self._pair = source, truths, None
        self._ask()
        if self.explained is None:
            self.live_pixels = source.pixels if isinstance(source, Frame) else previewed
            self.changed.emit()

    def preview(self, pixels: Bytes | None) -> None:
        """Show the first picture while its map is still to come; with None, no longer."""
        self.live_pixels = pixels
        self.moved.emit()

    def clear(self) -> None:
        """Show nothing, until the next `show`."""
        self._channel.cancel()
        self._stop_measuring()
        self.source = self.explained = self.failure = self.live_pixels = self._request = None
        self.changed.emit()

    def drag(self, frame: Frame) -> None:
        """Show these pixels at once; maps follow as fast as they come, ending with the last."""
        self.source, self.live_pixels = frame, frame.pixels
        draft = self.only is None and may_draft(self.network, self.view)
        self._ask(trailing=True, draft=draft)
        if draft:
            self._rest.start(_REST_MS)
        self.moved.emit()

    def finish_draft(self) -> None:
        """Go on to the pixels, as also happens whenever a drag rests."""
        if self._request and self._request.draft:
            self._ask(trailing=True)

    def set_view(self, **changes: Any) -> None:
        """Asking for what only a rule can show leaves the measured map for the last rule."""
        if self._wanted.measured and "rule" not in changes and View(**changes).needs_layers:
            changes["rule"] = self._traced_rule
        self._wanted = replace(self._wanted, **changes)
        if not self._wanted.measured:
            self._traced_rule = self._wanted.rule
        if self._wanted.fitted(self.network) != self.view:
            self._follow_view()

    def leave_measured(self) -> None:
        """Go back to the last rule, as nodes belong to no measured map."""
        if self._wanted.measured:
            self.set_view(rule=self._traced_rule)

    def set_measuring(self, going: bool) -> None:
        """Cancel the measured map, which stays as far as it came, or go on with it."""
        self._stop_measuring()
        if going:
            self._measure()
        self.changed.emit()

    def set_look(self, **changes: Any) -> None:
        if (look := replace(self.look, **changes)) != self.look:
            self.look = look
            self.look_changed.emit()

    def set_only(self, node: Node | None) -> None:
        if self.explained and self.explained.why.network is not self.network:
            node = None  # It belongs to the network that is being replaced.
        if node != self.only:
            self.only = node
            self._ask()

    def set_truths(self, truths: tuple[str, ...]) -> None:
        if truths != self._truths:
            self._truths = truths
            self._ask()

    def set_pair(self, pair: tuple[str, str] | None) -> None:
        """Until another picture is shown, or the model or its pair changes."""
        self._pair = pair
        self._ask()

    def use_model(self, model_selection: ModelSelection | None) -> None:
        """Explain with this model, task and pair, or with None follow the session's again."""
        before, self._own_model = self.model_selection, model_selection
        if self.model_selection != before:
            self._follow_network()

    def _follow_model(self) -> None:
        if self._own_model is None:
            self._follow_network()

    def _follow_network(self) -> None:
        self._pair = None
        if (network := self.model_selection.model.network) is self.network:
            self._ask()
        else:
            self.network, self.only = network, None
            self._follow_view()

    def _follow_view(self) -> None:
        self.view = self._wanted.fitted(self.network)
        self._ask()
        self.view_changed.emit()

    def _ask(self, trailing: bool = False, draft: bool = False) -> None:
        if self.source is None:
            return
        self._stop_measuring()
        request = self._request = ExplainRequest(
            self.source, self.model_selection, self.view, self.only, draft, self._truths, self._pair
        )
        self._channel.request(lambda: self._answer(request), self._accept, self._fail, trailing)
        if self.failure:
            self.failure = None
            self.changed.emit()
        elif not trailing and not self._grace.isActive():
            self._grace.start(_GRACE_MS)

    def _answer(self, request: ExplainRequest) -> ExplainedPicture:
        """On the worker's thread, which alone uses `_latest`."""
        self._latest = explain_picture(request, self._latest)
        return self._latest

    def _accept(self, explained: ExplainedPicture) -> None:
        self._grace.stop()
        self.explained, self.failure = explained, None
        if explained.request is self._request:
            self.live_pixels = None
        self._note_colours(explained)
        self._measure()
        self.changed.emit()

    def _note_colours(self, explained: ExplainedPicture) -> None:
        new, why = explained.request, explained.why
        old, classes = self._coloured or (new, why.classes)
        self._coloured = new, why.classes
        same = old.source is new.source and old.truths == new.truths
        if classes != why.classes and (same or isinstance(new.source, Frame)):
            self.former_classes = None if why.task.fixed_pair else classes
        elif not same:
            self.former_classes = None

    def _measure(self) -> None:
        """Measure a little more, from wherever an earlier look at this map left off."""
        explained, self.measuring = self.explained, False
        if not (explained and explained.measured and explained.request is self._request):
            return
        known = explained.measured
        if known.falls:
            self._known = (explained.request, known)
        elif self._known and self._known[0].explains_as(explained.request):
            known = self._known[1]
        if explained.unfinished:
            self.measuring = True
            work = partial(measure_more, explained, known, taking_turns=bool(self._jobs.running))
            self._erasures.request(work, self._accept, self._fail)

    def _stop_measuring(self) -> None:
        self._erasures.cancel()
        self.measuring = False

    def _fail(self, error: Exception) -> None:
        self._grace.stop()
        self._stop_measuring()
        self.explained, self.failure, self.live_pixels = None, describe_failure(error), None
        self.changed.emit()
        if not isinstance(error, HmaxError):
            self._messages.fail(error)

    def _take_down(self) -> None:
        """Another layer of the same explanation may keep the user waiting; nothing else may."""
        old, new = self.explained.request if self.explained else None, self._request
        if old is None or new is None or old.explains_as(new):
            return
        if isinstance(self.source, Frame):
            self.live_pixels = self.source.pixels
        elif self.explained and old.source is self.source:
            self.live_pixels = self.explained.picture.rgba
        else:
            self.live_pixels = None
        self.explained = None
        self.changed.emit()
