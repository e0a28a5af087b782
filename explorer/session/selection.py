"""The node or box that the user clicked, and the way back through earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from PyQt6.QtCore import QObject, pyqtSignal

from core.analysis.patterns.pointing import pattern_at
from core.imaging.pictures import Picture
from core.model.network import PIXELS, LayerInfo, Network
from core.model.nodes import Node
from explorer.jobs.worker import Channel, Worker
from explorer.session.inspection import Inspection
from explorer.state.details import Details, Target, details_of
from explorer.state.explained import Frame, Source
from explorer.state.history import History
from explorer.state.view import ALL, IMAGE, nearest_map


@dataclass(frozen=True)
class _Stop:
    """What Back and Forward reach: a target in a picture, as one network sees it."""

    subject: tuple[object, Network]
    source: Source | None = field(compare=False)
    target: Target | None = None

    @classmethod
    def at(cls, source: Source | None, network: Network, target: Target | None = None) -> "_Stop":
        """A file is the same picture once it has been read, and so are all frames of a scene."""
        picture = (source.path or source) if isinstance(source, Picture) else source
        return cls((Frame if isinstance(source, Frame) else picture, network), source, target)


class Selection(QObject):
    """What is selected. Its `details` belong to the explanation on show, or are None meanwhile."""

    changed = pyqtSignal()
    pointed_changed = pyqtSignal()

    def __init__(self, inspection: Inspection, worker: Worker) -> None:
        super().__init__()
        self.inspection = inspection
        self._shown = _Stop.at(None, inspection.network)
        self.history = History(self._shown)
        """It runs ahead of `target` while another picture is on its way."""
        self.details: Details | None = None
        self.missed = False
        """Whether the last click fell where there is no evidence."""
        self.pointed: Node | None = None
        """The child or parent under the pointer."""
        self._channel = Channel(worker, self)
        self._detailed: object = None
        """The explanation whose details are here or on their way."""
        inspection.changed.connect(self._follow_explanation)
        inspection.view_changed.connect(self._follow_view)

    @property
    def target(self) -> Target | None:
        return self._shown.target

    @property
    def node(self) -> Node | None:
        return self.target if isinstance(self.target, Node) else None

    @property
    def alone(self) -> bool:
        """Whether only the selected node's contribution is mapped."""
        return self.inspection.only is not None

    def select(self, target: Target | None) -> None:
        self.inspection.set_only(None)
        self._move(self.history.visit(replace(self._shown, target=target)), show_layer=False)

    def walk_to(self, node: Node) -> None:
        """Select a node, and show the layer in which it lies."""
        self._move(self.history.visit(replace(self._shown, target=node)))

    def walk_on_arrival(self, node: Node) -> None:
        """Walk to a node once the picture that was just asked for is on show. Back returns."""
        stop = _Stop.at(self.inspection.source, self.inspection.network, node)
        self._move(self.history.visit(stop))

    def back(self) -> None:
        self._travel(self.history.back())

    def forward(self) -> None:
        self._travel(self.history.forward())

    def look_at(self, y: float, x: float) -> None:
        """Select what the model saw at a point of its input."""
        if explained := self.inspection.explained:
            self._detailed = explained.why
            self._channel.request(lambda: pattern_at(explained.why, y, x), self._show_pattern)

    def point_at(self, linked: Node | None) -> None:
        linked = linked if self.details else None  # A list may outlast its node for a moment.
        if linked != self.pointed:
            self.pointed = linked
            self.pointed_changed.emit()

    def set_alone(self, alone: bool) -> None:
        """Show only the selected node's contribution, carried down to the pixels."""
        self.inspection.set_only(self.node if alone else None)
        if self.alone and self.inspection.view.layer != ALL:
            self.inspection.set_view(layer=PIXELS)
        self.changed.emit()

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
        self.inspection.set_only(self.node if following else None)
        self.changed.emit()

    def _layers_beneath(self) -> Sequence[LayerInfo]:
        layers, node = self.inspection.network.layers, self.node
        names = [layer.name for layer in layers]
        return layers[names.index(node.layer) + 1 :] if node and node.layer in names else ()

    def _show_pattern(self, node: Node | None) -> None:
        self.select(node)
        self.missed = node is None
        self._refresh()

    def _travel(self, history: History[_Stop]) -> None:
        stop, asked = history.present, _Stop.at(self.inspection.source, self.inspection.network)
        if history is not self.history and stop.source and stop.subject != asked.subject:
            self.inspection.show(stop.source)
        self._move(history)

    def _move(self, history: History[_Stop], show_layer: bool = True) -> None:
        moved, self.history = history is not self.history, history
        if moved and history.present.subject == self._shown.subject:
            self._arrive(show_layer)

    def _arrive(self, show_layer: bool) -> None:
        self._shown, self.missed, inspection = self.history.present, False, self.inspection
        if node := self.node:
            inspection.leave_measured()
        if self.alone:
            inspection.set_only(node)
        elif node and show_layer and inspection.view.layer != ALL:
            inspection.set_view(layer=nearest_map(inspection.network, node.layer))
        self._refresh()

    def _follow_explanation(self) -> None:
        explained = self.inspection.explained
        new = _Stop.at(explained.request.source, explained.why.network) if explained else None
        if new and new.subject != self._shown.subject:
            if new.subject != self.history.present.subject:  # The user came by another way.
                self.history = History(new)
            self.inspection.set_only(None)
            self._arrive(show_layer=True)
        elif not (explained and self._detailed is explained.why):
            self._refresh()
        elif explained.measured:
            self.changed.emit()  # What the map claims for a box grows with it.

    def _follow_view(self) -> None:
        if self.node and self.inspection.view.measured:
            self.select(None)
        elif self.node and self.alone:
            shown = [IMAGE, ALL, self.node.layer, *(each.name for each in self._layers_beneath())]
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
