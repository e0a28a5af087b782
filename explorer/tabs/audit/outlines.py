"""The Audit tab's offer of automatic outlines, and the way to their review."""

from functools import partial

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QFrame, QWidget

from core.analysis.audit.cases import Audit, Case
from core.analysis.audit.inspection import NO_MASK
from core.base.text import counted
from explorer.session.audit import AuditRun
from explorer.session.session import Session
from explorer.tabs.audit.review import ReviewItem, ReviewSheet
from explorer.widgets.controls import ElidedLabel, button, row
from explorer.widgets.outline_model import OutlinerChooser


class OutlineCommands(QObject):
    def __init__(self, session: Session, run: AuditRun, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._run, self._parent = session, run, parent
        self._chooser = OutlinerChooser(parent, session.settings, session.jobs)

    def outline_missing(self) -> None:
        self._chooser.request(self._run.outline_automatically, settle_for_rough=False)

    def refine_boxes(self) -> None:
        self._chooser.request(partial(self._run.outline_automatically, boxes=True))

    def review(self) -> None:
        audit = self._run.results.audit if self._run.results else None
        if not (audit and audit.masks.automatic):
            return
        items = {
            c.content_hash: ReviewItem(c.sample.path, c.name, c.content_hash, c.thumbnail, found)
            for c in audit.cases
            if (found := c.automatic)
        }
        parts = self._session.notes, self._session.settings, self._session.jobs
        sheet = ReviewSheet([*items.values()], audit.masks.automatic.outliner, *parts, self._parent)
        self._run.hold_outlines(True)
        sheet.finished.connect(lambda: self._run.hold_outlines(False))
        sheet.open()


class OutlineBar(QFrame):
    """Shown while pictures lack a mask, have only a box, or have an automatic outline."""

    def __init__(self, run: AuditRun, commands: OutlineCommands) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._run, self.text = run, ElidedLabel()
        tip = "Find the main object of each picture that has no mask, and audit those too"
        self.outline_button = button(
            "Outline Them Automatically", tip, commands.outline_missing, "auto-fix", primary=True
        )
        tip = "Outline them again with the pretrained model"
        self.better_button = button("Get Better Outlines…", tip, commands.outline_missing)
        tip = "Accept, reject or correct each, the least certain first"
        self.review_button = button("Review Outlines…", tip, commands.review, "view-grid-outline")
        tip = "Tighten each box to the object within it, and outline any picture without a mask"
        self.refine_button = button("Refine the Boxes", tip, commands.refine_boxes)
        self._buttons = (
            self.refine_button,
            self.outline_button,
            self.better_button,
            self.review_button,
        )
        layout = row(self.text, *self._buttons, spacing=8, grow=self.text)
        layout.setContentsMargins(10, 3, 10, 3)
        self.setLayout(layout)
        run.changed.connect(self._refresh)
        run.busy_changed.connect(self._enable)
        self.hide()

    def _refresh(self) -> None:
        assert self._run.results
        audit = self._run.results.audit
        missing = sum(case.reason == NO_MASK for case in audit.cases)
        automatic = [case for case in audit.cases if case.automatic]
        rough = bool(audit.masks.automatic and audit.masks.automatic.outliner.rough)
        boxes = sum(case.boxed and case.mask_kind == "file" for case in audit.cases)
        refined = sum(case.boxed and case.mask_kind == "automatic" for case in audit.cases)
        sentences = [
            f"Only a box marks the object in {counted(boxes, 'picture')}." if boxes else "",
            f"The boxes were refined in {counted(refined, 'picture')}." if refined else "",
            _missing(missing) if missing else "",
            _reviewed(audit, automatic, rough) if automatic else "",
        ]
        self.text.setText(" ".join(filter(None, sentences)))
        for each, shown in zip(self._buttons, (boxes, missing, rough, automatic), strict=True):
            each.setVisible(bool(shown))
        self.setVisible(any(sentences))

    def _enable(self) -> None:
        for each in self._buttons:
            each.setEnabled(not self._run.job)


def _missing(count: int) -> str:
    return (
        f"{counted(count, 'picture')} {'has' if count == 1 else 'have'} no mask, and so no verdict."
    )


def _reviewed(audit: Audit, cases: list[Case], rough: bool) -> str:
    assert audit.masks.automatic
    done = sum(case.content_hash in audit.masks.automatic.reviews for case in cases)
    left_out = sum(case.mask is None for case in cases)
    how = "roughly, without the outline model" if rough else "automatically"
    pictures = counted(len(cases), "picture")
    return f"{pictures} outlined {how}: {done:,} reviewed, {left_out:,} left out."
