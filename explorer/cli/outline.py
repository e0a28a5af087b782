"""Write a mask of each photo's main object.

It suits photos of one main object; those with none are left out. Outlines that were drawn or
reviewed in the window are used as they are.
"""

import argparse
from collections import Counter
from typing import TYPE_CHECKING

from core.base.files import results_folder
from explorer.cli import _common as cli
from explorer.cli import _inputs

if TYPE_CHECKING:
    from core.masks.automatic.masking import WrittenMask

_COUNTED = {
    "automatic": "Outlined automatically",
    "drawn": "From outlines drawn in the window",
    "kept": "Had a mask already (see --replace)",
    "no object": "Left out: no clear object",
    "rejected": "Left out: rejected in the review",
    "failed": "Failed",
}
_SOURCES = {"automatic": "automatic", "drawn": "drawn", "kept": "file"}
EXAMPLES = ["pets/ -o masks/", "pets/ -o masks/ --outline-model none"]


def add_options(parser: argparse.ArgumentParser) -> None:
    cli.add_path(parser, "folder", "FOLDER", "searched with its subfolders")
    text = "write <class>/<stem>.png here, white on the object"
    parser.add_argument("-o", "--out", type=cli.path, metavar="MASKS", required=True, help=text)
    text = "make this app's earlier masks again, and remove those of pictures that are left out"
    cli.add_flag(parser, "--replace", text)
    _inputs.add_outline_model_option(parser)
    cli.add_json_option(parser, "a line of JSON for each picture")


def run(options: argparse.Namespace) -> int:
    from core.masks.automatic.masking import mask_paths, outline_folder

    mask_paths(options.folder, options.out)  # Whatever can be refused is, before any download.
    results_folder(options.out)
    notebook = _inputs.open_notebook()
    outliner = _inputs.load_outliner(options.outline_model, cli.progress)
    done = outline_folder(
        options.folder,
        options.out,
        outliner,
        notebook=notebook,
        replace=options.replace,
        progress=cli.progress,
    )
    cli.note_skipped(done.skipped)
    unclear = [str(each.picture) for each in done.masks if each.outcome == "no object"]
    cli.note_list("No clear object:", unclear)
    if options.json:
        for each in done.masks:
            cli.say_json(_record(each) | {"rough": outliner.rough})
    else:
        counts = Counter[str](each.outcome for each in done.masks)
        cli.say_table([(text, f"{counts[key]:,}") for key, text in _COUNTED.items() if counts[key]])
    return cli.report_failures([each.error for each in done.masks if each.error])


def _record(written: "WrittenMask") -> dict[str, object]:
    return {
        "picture": written.picture,
        "mask": written.mask,
        "outcome": written.outcome,
        "mask_source": _SOURCES.get(written.outcome),
        "certainty": written.certainty,
        "error": written.error and written.error.cause,
    }
