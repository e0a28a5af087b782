"""The help pages: how to read a map, the shortcuts, and About."""

import html
from collections.abc import Iterable, Iterator
from importlib.metadata import version

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QTextBrowser, QWidget

from explorer.session.models import Models
from explorer.state.view import map_hints, question_of
from explorer.widgets.controls import Dialog, button, column, described, row
from explorer.widgets.theme import theme

Shortcuts = list[tuple[str, str]]

_READING = """
<h3>Colours</h3>
<p><b style="color:{red}">Red</b> is evidence for the first class and
<b style="color:{blue}">blue</b> for the second; the legend names both.
Yellow and orange are weaker red, and turquoise is weaker blue.
Where there is no evidence the picture shows through; <b>Paper's Look</b> paints that green.</p>
<p>Under a map the picture is grey, so colour only ever means evidence. Every layer's map adds up to
the score, less any bias, what is found elsewhere too and what is from no one spot; <b>Details</b>
shows the sums.</p>
<h3>Layers</h3><ul>{layers}</ul>
{rules}
<h3>What a map cannot tell</h3>
<ul><li>Where the score came from is not what would happen without that part: another patch may
take over. Drag a box to run that experiment.</li>
<li>A high score does not mean that the object is there. Plain stripes can outscore a photo.</li>
<li>Each picture gets its own colour scale unless you lock it.</li></ul>
"""
_ABOUT = """
<h2>HMAX Explorer {version}</h2>
<p>Shows why an image classifier decided as it did: HMAX, or a network of your own.</p>
<p>Contribution propagation: Landecker, Thomure, Bettencourt, Mitchell, Kenyon and Brumby,
"Interpreting Individual Classifications of Hierarchical Networks", CIDM 2013.</p>
<p>Parameter contribution: Scholte, Losch et al., "Visual pathways from the perspective of cost
functions and multi-task deep neural networks", bioRxiv 146472, appendix A.</p>
<p>The default model was trained on Caltech101 (Li, Andreeto, Ranzato and Perona;
doi:10.22002/D1.20086; CC BY 4.0).</p>
<p>Built with PyQt6, which is under the GPL.</p>
"""


class HelpPage(Dialog):
    def __init__(self, parent: QWidget, title: str, body: str) -> None:
        super().__init__(parent, title, 620, 580)
        self.page = described(QTextBrowser(), title)
        self.page.setToolTip("")
        self.page.setHtml(body)
        closing = row(None, button("Close", "Close this page", self.accept))
        self.setLayout(column(self.page, closing, margin=10))


def show_reading_guide(parent: QWidget, models: Models) -> None:
    network = models.current.model.network
    layers = _items(layer.hint for layer in network.map_layers)
    colours = {"red": theme.colours.red, "blue": theme.colours.blue}
    hints: dict[str, list[str]] = {}
    for rule, hint in map_hints(network).items():
        hints.setdefault(question_of(network, rule), []).append(hint)
    rules = "".join(f"<h3>{asked}</h3><ul>{_items(each)}</ul>" for asked, each in hints.items())
    body = _READING.format(layers=layers, rules=rules, **colours)
    HelpPage(parent, "How to Read a Map", body).show()


def show_about(parent: QWidget) -> None:
    HelpPage(parent, "About HMAX Explorer", _ABOUT.format(version=version("hmax-explorer"))).show()


def show_shortcuts(parent: QWidget, sections: dict[str, Shortcuts]) -> None:
    body = "".join(
        f'<tr><td colspan="2"><h3><br>{html.escape(name)}</h3></td></tr>'
        + "".join(
            f"<tr><td><b>{html.escape(keys)}</b>&nbsp;&nbsp;</td><td>{html.escape(what)}</td></tr>"
            for keys, what in shortcuts
        )
        for name, shortcuts in sections.items()
    )
    HelpPage(parent, "Shortcuts", f'<table cellspacing="3">{body}</table>').show()


def shortcuts_of(actions: Iterable[QAction | None]) -> Iterator[tuple[str, str]]:
    """Read from the menus themselves, so that the list cannot go stale."""
    for entry in actions:
        if entry and (menu := entry.menu()):
            yield from shortcuts_of(menu.actions())
        elif entry and entry.shortcuts() and entry.isVisible():
            native = QKeySequence.SequenceFormat.NativeText
            keys = "  or  ".join(key.toString(native) for key in entry.shortcuts())
            yield keys, entry.text().replace("&", "").rstrip("…")


def _items(lines: Iterable[str]) -> str:
    return "".join(f"<li>{html.escape(line)}</li>" for line in lines)
