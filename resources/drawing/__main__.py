"""Rewrite the bundled pictures and the shelf's index."""

import argparse
import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from PIL import Image

from resources.drawing import catalogue, covers
from resources.drawing.catalogue import CUTOUT_SIDE, CUTOUTS, PLACES, VARIETY_COUNT, generator

SHELF_VERSION = 1


def shelf_index() -> dict[str, object]:
    return {
        "version": SHELF_VERSION,
        "cutouts": [
            {"key": c.key, "title": c.title, "group": c.group, "file": f"cutouts/{c.key}.png"}
            for c in CUTOUTS
        ],
        "places": [{"key": p.key, "title": p.title, "file": f"places/{p.key}.png"} for p in PLACES],
    }


def recipes() -> dict[str, Callable[[], Image.Image]]:
    """How to draw each file, by its name under `resources`."""
    files: dict[str, Callable[[], Image.Image]] = {}
    for cutout in CUTOUTS:
        draw = partial(cutout.draw, generator(cutout.key), CUTOUT_SIDE)
        files[f"cutouts/{cutout.key}.png"] = cache(draw)
    for place in PLACES:
        files[f"places/{place.key}.png"] = partial(place.draw, generator(place.key))
    for number in range(VARIETY_COUNT):
        files[f"variety/chair-{number:02}.png"] = partial(catalogue.varied_chair, number)
        files[f"variety/dalmatian-{number:02}.png"] = partial(catalogue.varied_dalmatian, number)
    chair, dalmatian = files["cutouts/chair.png"], files["cutouts/dalmatian.png"]
    files["welcome.png"] = lambda: covers.welcome(chair(), dalmatian())
    files["icon.png"] = partial(covers.icon, generator("icon"))
    return files


def write(picture: Image.Image, path: Path) -> None:
    if path.parent.name == "variety":
        picture = picture.quantize(method=Image.Quantize.FASTOCTREE)
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, optimize=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m resources.drawing", description=__doc__)
    parser.add_argument("words", nargs="*", help="draw only files whose names contain one of these")
    parser.add_argument("--into", type=Path, default=Path(__file__).parents[1], help="a folder")
    options = parser.parse_args(arguments)
    chosen = {
        name: draw
        for name, draw in recipes().items()
        if any(word in name for word in options.words or [""])
    }
    if not chosen:
        parser.error(f"no file's name contains {' or '.join(options.words)}")
    for name, draw in chosen.items():
        write(draw(), options.into / name)
        print(name)
    index = json.dumps(shelf_index(), indent=2)
    (options.into / "shelf.json").write_text(index + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
