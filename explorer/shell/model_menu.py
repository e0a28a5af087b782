"""The Model menu, and the header's buttons for the model, its task and its pair of classes."""

from functools import partial

from PyQt6.QtCore import QSize, QTimer
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QApplication, QWidget, QWidgetAction

from core.base.text import counted, percent
from explorer.session.inspection import Inspection
from explorer.session.models import Models
from explorer.session.session import Session
from explorer.shell.help import HelpPage
from explorer.shell.model_list import ModelList, about_model, task_details
from explorer.state.requests import AddTask
from explorer.tabs.training.launcher import Launcher
from explorer.widgets import dialogs
from explorer.widgets.class_search import MANY_CLASSES, ClassSearch
from explorer.widgets.controls import (
    action,
    button,
    keep_fresh,
    label,
    lazy_menu,
    plain_tip,
    row,
    tool_button,
)
from explorer.widgets.icons import give_icon
from explorer.widgets.menu_button import MenuButton, add_choice
from explorer.widgets.model_saving import MODEL_FILES, models_are_safe, save_model_as

_COLOURS = ("red", "blue")
_AUTOMATIC = ("answer", "rival")
_AUTOMATIC_LABEL = ("likeliest label", "absence")

_SAVED_ICON, _UNSAVED_ICON = ("graph-outline", "text"), ("content-save-alert-outline", "warning")


class PairChooser(QWidget):
    def __init__(self, models: Models, explored: Inspection) -> None:
        super().__init__()
        self._models, self._explored = models, explored
        self.menus = [
            lazy_menu(f"{colour.title()} Class", self, partial(self._fill, side))
            for side, colour in enumerate(_COLOURS)
        ]
        self.buttons = [self._button(side) for side in (0, 1)]
        self.swap_button = tool_button("swap-horizontal", "Swap red and blue", clicked=self._swap)
        red, blue = self.buttons
        self.setLayout(row(red, label("vs", "hint"), blue, self.swap_button, spacing=4))

    def refresh(self) -> None:
        current = self._models.current
        self.setVisible(not current.task.fixed_pair)
        for each in (self.buttons[1], self.swap_button):
            each.setEnabled(not current.task.multi_label)
        names = current.classes or (_AUTOMATIC_LABEL if current.task.multi_label else _AUTOMATIC)
        for made, name, colour in zip(self.buttons, names, _COLOURS, strict=True):
            whose = name if current.classes else f"each picture's {name}"
            tip = f"Evidence for {whose} is {colour}. Click to choose another class."
            made.set_caption(current.task.short_name(name), tip)

    def _button(self, side: int) -> MenuButton:
        self.menus[side].setProperty("role", "long")
        made = MenuButton(self.menus[side].title(), self.menus[side], widest=150)
        made.setIconSize(QSize(10, 10))
        give_icon(made, "circle", _COLOURS[side])
        return made

    def _fill(self, side: int) -> None:
        menu, current = self.menus[side], self._models.current
        automatic = partial(self._models.choose_classes, None)
        rival = "Against the Runner-Up, or the True Class"
        words = "The Likeliest Label" if current.task.multi_label else rival
        add_choice(menu, f"Automatic: {words}", not current.classes, automatic)
        menu.addSeparator()
        if len(current.task.classes) > MANY_CLASSES:
            self._offer_search(side)
            return
        for name in sorted(current.task.classes, key=str.casefold):
            chosen = current.classes is not None and current.classes[side] == name
            add_choice(menu, name, chosen, partial(self._fix, side, name))

    def _offer_search(self, side: int) -> None:
        """The likeliest classes for the picture on show come first."""
        menu, classes = self.menus[side], self._models.current.task.classes
        entry, search, explained = QWidgetAction(menu), ClassSearch(), self._explored.explained
        search.setFixedSize(340, 320)
        search.setContentsMargins(6, 2, 6, 6)
        search.chosen.connect(partial(self._fix_from_search, side))
        entry.setDefaultWidget(search)
        if explained and explained.why.task.classes == classes:
            verdict = explained.why.verdict
            ranked = sorted(classes, key=verdict.scores.__getitem__, reverse=True)
            search.offer([(name, percent(verdict.probabilities[name])) for name in ranked])
        else:
            search.offer([(name, "") for name in classes])
        menu.addAction(entry)
        QTimer.singleShot(0, search.setFocus)

    def _fix_from_search(self, side: int, name: str) -> None:
        while popup := QApplication.activePopupWidget():
            popup.close()
        self._fix(side, name)

    def _pair(self) -> tuple[str, str]:
        """The fixed pair, else the one on show."""
        current, explained = self._models.current, self._explored.explained
        known = current.task.classes
        if current.classes:
            return current.classes
        if explained and set(explained.why.classes) <= set(known):
            return explained.why.classes
        return known[0], known[1]

    def _fix(self, side: int, name: str) -> None:
        if (task := self._models.current.task).multi_label:
            self._models.choose_classes(task.checked_pair(name))
            return
        pair = self._pair()
        other = pair[side] if pair[1 - side] == name else pair[1 - side]
        self._models.choose_classes((other, name) if side else (name, other))

    def _swap(self) -> None:
        red, blue = self._pair()
        self._models.choose_classes((blue, red))


class ModelControls(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._models = session, session.models
        self.launcher = Launcher(session, self)
        opening = action(self, "&Open a Model File…", self._open)
        self.model_list = ModelList(session, self, [opening])
        self.model_button = MenuButton("Model", self.model_list, widest=280)
        self.task_menu = lazy_menu("Task", self, self._fill_tasks)
        self.task_button = MenuButton("Task", self.task_menu, widest=220)
        self.pair = PairChooser(session.models, session.explored)
        switch_on = partial(session.models.switch_off, frozenset())
        self.what_if_button = button("What if", "", switch_on, "close-circle", primary=True)
        back = session.kept_models.switch_back
        self.back_button = button(
            "Switch Back", "Use the earlier model again", back, "undo", primary=True
        )
        undoing = (self.back_button, self.what_if_button)
        self.setLayout(row(*undoing, self.model_button, self.task_button, self.pair))
        keep_fresh(self._refresh, session.models.changed)

    def menu_entries(self) -> list[QAction | None]:
        """All that the header's own buttons do not offer."""
        return [
            action(self, "&Import a Network…", self.launcher.import_network),
            action(self, "&Train a Model…", self.launcher.train, "Ctrl+T"),
            action(self, "Add a Tas&k…", partial(self._session.go, AddTask())),
            None,
            action(self, "&Save Model As…", self._save),
            action(self, "&About This Model", self._show_about),
            action(self, "Match &Folders to Classes…", self._match_folders),
            None,
            action(self, "Com&pare Models…", self.launcher.compare),
            action(self, "Find &Duplicates…", self.launcher.find_duplicates),
            action(self, "Get &Caltech101…", self.launcher.get_caltech),
        ]

    def may_close(self) -> bool:
        """Asks, if a model is being trained or has not been saved."""
        return self.launcher.may_stop() and models_are_safe(
            self._session.kept_models, self.window() or self
        )

    def _refresh(self) -> None:
        current = self._models.current
        task, several = current.task, len(current.whole_model.tasks) > 1
        state = "" if current.path else " (not saved)"
        self.model_button.set_caption(
            current.name, f"{current.name}{state}\n{task_details(task)}", state
        )
        give_icon(self.model_button, *(_SAVED_ICON if current.path else _UNSAVED_ICON))
        self.task_button.set_caption(task.name, f"Task: {task.name}. This model has others.")
        self.task_button.setVisible(several)
        self.pair.refresh()
        noun = current.model.network.feature_noun
        off = counted(len(current.switched_off), noun)
        self.what_if_button.setText(f"What if: {off} off")
        self.what_if_button.setVisible(bool(current.switched_off))
        tip = f"Every result leaves these {noun}s out. Click to switch them back on."
        self.what_if_button.setToolTip(plain_tip(tip))
        earlier = self._session.kept_models.earlier
        # The header has room for one thing to undo.
        self.back_button.setVisible(earlier is not None and not current.switched_off)
        if earlier:
            self.back_button.setToolTip(plain_tip(f"Use the model “{earlier.name}” again"))

    def _fill_tasks(self) -> None:
        models, current = self._models, self._models.current
        for task in current.whole_model.tasks:
            in_use = task.name == current.task.name
            choose = partial(models.choose, current if in_use else current.with_task(task.name))
            entry = add_choice(self.task_menu, task.name, in_use, choose)
            entry.setToolTip(plain_tip(task_details(task)))

    def _open(self) -> None:
        if path := dialogs.ask_file(self, self._session.settings, "Open Model", MODEL_FILES):
            self._models.open(path)

    def _save(self) -> None:
        save_model_as(self._session.kept_models, self._models.current, self)

    def _match_folders(self) -> None:
        """Of the folder that was last opened, audited or measured on."""
        from explorer.panels.match_dialog import MatchDialog  # Not needed at launch.

        folder = next(iter(self._session.gallery.known_folders()), None)
        MatchDialog(folder, self._models.current.task, self._session, self).open()

    def _show_about(self) -> None:
        HelpPage(self, "About This Model", about_model(self._models.current)).show()
