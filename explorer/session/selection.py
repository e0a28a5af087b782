"""The node or box that the user clicked, and the way back through earlier ones."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from PyQt6.QtCore import QObject, pyqtSignal

from core.analysis.patterns.pointing import pattern_at
from core.model.network import PIXELS, LayerInfo, Network
from core.model.nodes import Node
from explorer.jobs.worker import Channel, Worker
from explorer.session.inspection import Inspection
from explorer.state.details import Details, Target, details_of
from explorer.state.explained import Frame, Source
from explorer.state.history import History
from explorer.state.view import ALL, IMAGE, nearest_map


class _Visit(NamedTuple):
    """A picture on the way, with the nodes that were visited in it."""

    source: Source
    history: History[Target | None]


class Selection(QObject):
    """What is selected. Its `details` belong to the explanation on show, or are None meanwhile."""

    changed = pyqtSignal()
    pointed_changed = pyqtSignal()

    def __init__(self, inspection: Inspection, worker: Worker) -> None:
        super().__init__()
        self.inspection = inspection
        self.history: History[Target | None] = History(None)
        self.behind: list[_Visit] = []
        self.ahead: list[_Visit] = []
        """Other pictures that Back and Forward reach, the nearest last."""
        self._destination: _Visit | None = None
        self.details: Details | None = None
        self.alone = False
        self.missed = False
        """Whether the last click fell where there is no evidence."""
        self.pointed: Node | None = None
        """The child or parent under the pointer."""
        self._channel = Channel(worker, self)
        self._subject: tuple[object, object] | None = None
        self._detailed: object = None
        """The explanation whose details are here or on their way."""
        self._on_arrival: tuple[Node, Network] | None = None
        inspection.changed.connect(self._follow_explanation)
        inspection.view_changed.connect(self._follow_view)

    @property
    def target(self) -> Target | None:
        return self.history.present

    def select(self, target: Target | None) -> None:
        self.alone = False
        self._apply_alone()
        self._move(self.history.visit(target), show_layer=False)

    def look_at(self, y: float, x: float) -> None:
        """Select what the model saw at a point of its input."""
        if explained := self.inspection.explained:
            self._detailed = explained.why
            self._channel.request(lambda: pattern_at(explained.why, y, x), self._show_pattern)

    def _show_pattern(self, node: Node | None) -> None:
        self.select(node)
        self.missed = node is None
        self._refresh()

    def next_layer_down(self) -> LayerInfo | None:
        """Where `step_down` goes. None is back to the whole map."""
        beneath, shown = self._layers_beneath(), self.inspection.view.layer
        names = [layer.name for layer in beneath]
        place = names.index(shown) + 1 if self.alone and shown in names else 0
        return next(iter(beneath[place:]), None)

    def step_down(self) -> None:
        """Map the selected node's part alone, one layer further down."""
        if following := self.next_layer_down():
            self.inspection.set_view(layer=following.name)
        self.alone = following is not None
        self._apply_alone()
        self.changed.emit()

    def _layers_beneath(self) -> Sequence[LayerInfo]:
        layers, target = self.inspection.network.layers, self.target
        names = [layer.name for layer in layers]
        if not (isinstance(target, Node) and target.layer in names):
            return ()
        return layers[names.index(target.layer) + 1 :]

    def walk_to(self, node: Node) -> None:
        """Select a node, and show the layer in which it lies."""
        self._move(self.history.visit(node), show_layer=True)

    def select_on_arrival(self, node: Node | None) -> None:
        """Walk to a node once the picture that was just asked for is on show."""
        self._on_arrival = (node, self.inspection.network) if node else None
        self._follow_explanation()

    def set_out(self, path: Path, node: Node, show: Callable[[Path], None]) -> None:
        """Have another picture shown with a node selected, and keep the way back to this one."""
        explained = self.inspection.explained
        if explained and explained.picture.path == path:
            self.walk_to(node)
            return
        self.ahead.clear()
        self._leave(self.behind, _Visit(path, History(node)))
        show(path)

    def point_at(self, linked: Node | None) -> None:
        linked = linked if self.details else None  # A list may outlast its node for a moment.
        if linked != self.pointed:
            self.pointed = linked
            self.pointed_changed.emit()

    def back(self) -> None:
        if self.behind and (self._destination or not self.history.past):
            self.inspection.show(self._leave(self.ahead, self.behind.pop()))
        else:
            self._move(self.history.back(), show_layer=True)

    def forward(self) -> None:
        if self.ahead and (self._destination or not self.history.future):
            self.inspection.show(self._leave(self.behind, self.ahead.pop()))
        else:
            self._move(self.history.forward(), show_layer=True)

    def set_alone(self, alone: bool) -> None:
        """Show only the selected node's contribution, carried down to the pixels."""
        self.alone = alone and isinstance(self.target, Node)
        self._apply_alone()
        if self.alone and self.inspection.view.layer != ALL:
            self.inspection.set_view(layer=PIXELS)
        self.changed.emit()

    def _leave(self, trail: list[_Visit], visit: _Visit) -> Source:
        if source := self.inspection.source:
            trail.append(self._destination or _Visit(source, self.history))
        self._destination, self._on_arrival = visit, None
        return visit.source

    def _arrive(self, network_changed: bool) -> None:
        """At another picture or network. Only Back, Forward and `set_out` keep the trail."""
        visit, self._destination = self._destination, None
        if visit and visit.source is self.inspection.source and not network_changed:
            self._move(visit.history, show_layer=True)
        else:
            self.behind, self.ahead = [], []

    def _move(self, history: History[Target | None], show_layer: bool) -> None:
        explained = self.inspection.explained
        if history is self.history or explained is None:
            return
        self.history, self.missed = history, False
        if isinstance(self.target, Node):
            self.inspection.leave_measured()
        self.alone &= isinstance(self.target, Node)
        self._apply_alone()
        follows = show_layer and not self.alone and self.inspection.view.layer != ALL
        if follows and isinstance(self.target, Node):
            self.inspection.set_view(layer=nearest_map(explained.why.network, self.target.layer))
        self._refresh()

    def _apply_alone(self) -> None:
        target = self.target
        self.inspection.set_only(target if self.alone and isinstance(target, Node) else None)

    def _follow_explanation(self) -> None:
        explained = self.inspection.explained
        if explained is not None:
            source = explained.request.source
            picture = Frame if isinstance(source, Frame) else explained.picture.path or id(source)
            if (subject := (picture, explained.why.network)) != self._subject:
                changed = self._subject is not None and self._subject[1] is not subject[1]
                self._subject, self.history, self.alone = subject, History(None), False
                self.missed = False
                self._apply_alone()
                if source is self.inspection.source:
                    self._arrive(changed)
            elif self._destination and source is self._destination.source:
                self._arrive(False)  # Back came before the other picture did.
            if self._on_arrival and not self.inspection.busy:
                (node, network), self._on_arrival = self._on_arrival, None
                if network is explained.why.network and network.layers:
                    self.walk_to(node)
        if not (explained and self._detailed is explained.why):
            self._refresh()
        elif explained.measured:
            self.changed.emit()  # What the map claims for a box grows with it.

    def _follow_view(self) -> None:
        if self.inspection.view.measured and isinstance(self.target, Node):
            self.history, self.alone = self.history.visit(None), False
            self._apply_alone()
            self._refresh()
        elif self.alone and isinstance(self.target, Node):
            shown = [IMAGE, ALL, self.target.layer, *(each.name for each in self._layers_beneath())]
            if self.inspection.view.layer not in shown:  # It has no part in the layers above it.
                self.set_alone(False)

    def _refresh(self) -> None:
        explained, target = self.inspection.explained, self.target
        self.details = self.pointed = self._detailed = None
        self._channel.cancel()
        # Details of a frame that is already outdated would only slow the drag.
        current = explained and not explained.request.draft and self.inspection.live_pixels is None
        if explained and current and target is not None:
            self._detailed = explained.why
            self._channel.request(lambda: details_of(explained, target), self._accept)
        self.changed.emit()

    def _accept(self, details: Details) -> None:
        self.details = details
        self.changed.emit()
