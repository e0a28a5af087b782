"""Write a mask of each photo's main object.

It suits photos of one main object; those with none are left out. Outlines that were drawn or
reviewed in the window are used as they are.
"""

import argparse
from collections import Counter

from core.base.files import results_folder
from explorer.cli import _common as cli
from explorer.cli import _inputs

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
            record = {
                "picture": each.picture,
                "mask": each.mask,
                "outcome": each.outcome,
                "mask_source": _SOURCES.get(each.outcome),
                "certainty": each.certainty,
                "error": each.error and each.error.cause,
                "rough": outliner.rough,
            }
            cli.say_json(record)
    else:
        counts = Counter[str](each.outcome for each in done.masks)
        cli.say_table([(text, f"{counts[key]:,}") for key, text in _COUNTED.items() if counts[key]])
    return cli.report_failures([each.error for each in done.masks if each.error])
