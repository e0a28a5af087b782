"""Tour: the steps, a preview that can be dragged, the selected step's fields, and Present."""

from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QMimeData
from PyQt6.QtGui import QAction, QShowEvent

from explorer.panels.stage.stage import Stage
from explorer.session.session import Session
from explorer.session.step_player import StepModels, StepPlayer
from explorer.session.tour import STEP_SUFFIXES, StepAdder, TourDocument
from explorer.state.bundled_tour import bundled_tour
from explorer.state.requests import AddToTour, AuditFolder, ComposeScene, OpenTour, Present, Request
from explorer.tabs.tour.files import TourFile
from explorer.tabs.tour.presenter import Presenter
from explorer.tabs.tour.sidebar import TourSidebar
from explorer.tabs.tour.slide import Slide, SlideScreen
from explorer.tabs.tour.step_editor import StepEditor
from explorer.widgets import dialogs
from explorer.widgets.controls import action, card, column, notice, row, stack
from explorer.widgets.images import local_paths, pasted_picture
from explorer.widgets.picture_commands import COMPOSE
from explorer.widgets.tab import Menus, Tab

_EMPTY = (
    "This tour has no steps yet.\n\nDrop pictures or scenes here, press Add, "
    "or choose “Add to Tour” in Compose or Audit."
)


class TourTab(Tab):
    gestures = (
        ("Drag", "Move an object in the preview, or a step in the list"),
        ("Right, Space, Page Down", "Presenting: next step"),
        ("Left, Page Up", "Presenting: previous step"),
        ("Home, End", "Presenting: first and last step"),
        ("V", "Presenting: show or hide the map"),
        ("Digits, R", "Presenting: layers, and the next map"),
        ("M", "Presenting: the same scene under your next model"),
        ("S", "Presenting: select the next object"),
        ("Shift+arrows, +, -, H", "Presenting: move, scale or hide it"),
        ("B", "Presenting: blank the screen"),
        ("Esc", "Presenting: leave; F5 comes back to the same step"),
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        document, models = TourDocument(), StepModels()
        self.document, self.player = document, StepPlayer(session, models)
        self.file = TourFile(session, self, document, models)
        self.adder = StepAdder(session, document, models)
        self.slide = Slide(self.player, Stage(self.player.composition.selection, session.palette))
        self.preview = SlideScreen(self.slide)
        self.presenter = Presenter(self, self.preview, document, self.player)
        self.presenter.addAction(action(self, "Edit in Composer", self._compose, "E"))
        self.presenter.addAction(action(self, "Run the Demo", self._act, ("Return", "Enter")))
        adding = [
            action(self, "Add the Picture from Explore", self.adder.add_explored),
            action(self, "Add Pictures or Scenes…", self._ask_steps),
        ]
        self.sidebar = TourSidebar(document, self.file, self.adder, adding, session.jobs.details)
        self.editor = StepEditor(document, self.player)
        self._notice = notice("Opening the tour…")
        self._pages = stack(self._notice, self.preview)
        self._talk_begun = False
        main = column(self._pages, card(self.editor), spacing=8, grow=self._pages)
        self.setLayout(row(self.sidebar, main, spacing=8, margin=8, grow=main))
        self.setFocusProxy(self.sidebar.steps)
        document.changed.connect(self._follow)
        session.models.changed.connect(self._follow)
        self.presenter.left.connect(self._take_back_preview)
        self.slide.action_button.clicked.connect(self._act)
        self.slide.dots.chosen.connect(document.go_to)
        self.editor.rebind.clicked.connect(self.adder.use_open_model)
        self.sidebar.present_button.clicked.connect(self.present)
        self.sidebar.steps.itemActivated.connect(self.present)
        self.file.replace(bundled_tour)

    def menus(self) -> Menus:
        document = self.document
        showing: list[QAction | None] = [
            action(self, "Present from the Start", self._present_from_start, "Shift+F5"),
            action(self, "Next Step", partial(document.go_by, 1), "Right"),
            action(self, "Previous Step", partial(document.go_by, -1), "Left"),
            action(self, "Reset the Step", self.player.reset, "0"),
        ]
        composing = COMPOSE.entry(self, self._compose)
        return {
            "File": self.sidebar.file_entries,
            "Edit": [*self.sidebar.edit_entries, None, composing],
            "Keys": [*showing, *self.sidebar.step_entries],
        }

    def handle(self, request: Request) -> None:
        if isinstance(request, AddToTour):
            self.adder.add_request(request, select=not self._talk_begun)
        elif isinstance(request, OpenTour):
            self.file.open(request.path)
        elif isinstance(request, Present):
            # After any tour that is still being read.
            self.session.jobs.files.run(lambda: None, lambda _: self.present())

    def take(self, mime: QMimeData) -> bool:
        paths = local_paths(mime)
        if paths and all(path.suffix.lower() in STEP_SUFFIXES for path in paths):
            self.adder.add_files(paths)
        elif not paths and (read := pasted_picture(mime)):
            self.adder.add_picture(read)
        else:
            return False
        return True

    def present(self) -> None:
        if self.document.step is None:
            self.session.messages.warn("The tour has no steps yet. Add one, and then present it.")
            return
        self._talk_begun = True
        self.interrupted.emit(False)
        self.presenter.present(beside=self)
        self._follow()

    def escape(self) -> None:
        self.player.composition.cancel_drag()
        self.player.composition.select(None)

    def may_close(self) -> bool:
        self.presenter.close()
        return self.file.may_discard()

    def shut_down(self) -> None:
        self.presenter.close()
        self.file.drop_copy()

    def rescue(self) -> None:
        self.file.back_up()
        self.presenter.close()  # It would cover the error's dialog.

    def showEvent(self, event: QShowEvent | None) -> None:
        self.interrupted.emit(False)
        if self.file.begun:
            self._follow()

    def _follow(self) -> None:
        document, step = self.document, self.document.step
        if not (self.isVisible() or self.presenter.isVisible()):
            return
        if step is None:
            self.presenter.close()
            self._notice.setText(_EMPTY)
        self.player.show(document.tour, document.index)
        if not self.slide.presenting:
            self._pages.setCurrentWidget(self.preview if step else self._notice)

    def _ask_steps(self) -> None:
        kinds = dialogs.file_filter("Pictures and scenes", STEP_SUFFIXES)
        self.adder.add_files(dialogs.ask_files(self, self.session.settings, "Add Steps", kinds))

    def _present_from_start(self) -> None:
        self.document.go_to(0)
        self.player.reset()
        self.present()

    def _take_back_preview(self) -> None:
        self._pages.addWidget(self.preview)
        self._pages.setCurrentWidget(self.preview)
        if window := self.window():
            window.activateWindow()

    def _compose(self) -> None:
        if step := self.document.step:
            self.presenter.close()
            scene = self.player.composition.scene
            # With another model than the step's, the composer would show another score.
            self.session.kept_models.borrow(self.player.composition.model_selection)
            self._leave_for(ComposeScene(replace(scene, title=scene.title or step.title)))

    def _act(self) -> None:
        if self.document.step and self.document.step.action:
            self._leave_for(AuditFolder(None))

    def _leave_for(self, request: Request) -> None:
        self.presenter.close()
        self.session.go(request)
        if self._talk_begun:
            self.interrupted.emit(True)
