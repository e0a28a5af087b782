"""The Audit tab's offer of automatic outlines, and the way to their review."""

from functools import partial

from PyQt6.QtWidgets import QWidget

from core.base.text import counted
from core.imaging.identity import found_in
from core.shortcuts.audit.cases import Audit
from core.shortcuts.audit.inspection import NO_MASK
from explorer.session.audit import AuditRun
from explorer.tabs.audit.review import ReviewSheet
from explorer.widgets.controls import button, row
from explorer.widgets.outline_model import OutlinerChooser


class OutlineBar(QWidget):
    """Buttons for pictures that lack a mask, have only a box, or have an automatic outline."""

    def __init__(self, run: AuditRun) -> None:
        super().__init__()
        chooser = OutlinerChooser(self, run.session)
        outline = partial(chooser.request, run.outline_automatically, settle_for_rough=False)
        refine = partial(chooser.request, partial(run.outline_automatically, boxes=True))
        tip = "Tighten each box to the object within it, and outline any picture without a mask"
        self.refine_button = button("Refine the Boxes", tip, refine)
        tip = "Outline the pictures that have no mask with the pretrained model"
        self.better_button = button("Get Better Outlines…", tip, outline)
        tip = "Accept, reject or correct each, the least certain first"
        self.review_button = button("Review Outlines…", tip, lambda: ReviewSheet(run, self).open())
        self.setLayout(row(self.refine_button, self.better_button, self.review_button))

    def offer_for(self, audit: Audit) -> list[str]:
        """Show the buttons that apply. Returns the sentences that say why."""
        missing = any(case.reason == NO_MASK for case in audit.cases)
        boxes = sum(case.boxed and case.mask_kind == "file" for case in audit.cases)
        refined = sum(case.boxed and case.mask_kind == "automatic" for case in audit.cases)
        found, automatic = [case for case in audit.cases if case.automatic], audit.masks.automatic
        done = sum(bool(found_in(automatic.reviews, case)) for case in found) if automatic else 0
        self.refine_button.setVisible(boxes > 0)
        self.better_button.setVisible(missing or bool(automatic and automatic.outliner.rough))
        self.review_button.setVisible(bool(found))
        sentences = (
            (boxes, f"Only a box marks the object in {counted(boxes, 'picture')}."),
            (refined, f"The boxes were refined in {counted(refined, 'picture')}."),
            (found, f"Reviewed: {done:,} of {counted(len(found), 'outline')}."),
        )
        return [sentence for applies, sentence in sentences if applies]
