"""Rebuild the bundled models: python -m resources.make_models FOLDER/101_ObjectCategories"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from core.reproduce.shapes import train_shapes
from core.shortcuts.audit.planting import make_demo
from core.training.options import TrainingOptions
from core.training.pipeline import train

_CREDIT = "Caltech101 (Li, Andreeto, Ranzato and Perona; doi:10.22002/D1.20086; CC BY 4.0)"
# Model-labelled as crops or near-duplicates of one photo.
_SAME_PHOTO = ((39, 40, 41), (54, 56), (50, 61))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caltech", type=Path, help="Caltech101's 101_ObjectCategories folder")
    together = tuple(tuple(f"dalmatian/image_{n:04}.jpg" for n in group) for group in _SAME_PHOTO)
    options = TrainingOptions(held_out=30, together=together)
    result = train(parser.parse_args().caltech, ["chair", "dalmatian"], options)
    folder = Path(__file__).parent / "models"
    result.model.with_task(replace(result.task, source=_CREDIT)).save(folder / "default.hmax")
    train_shapes().save(folder / "shapes.hmax")
    with tempfile.TemporaryDirectory() as scratch:
        demo = make_demo(folder.parent / "variety", scratch, stamped=True)
    demo.model.save(folder / "stamp.hmax")
    print(f"Trained on {result.training_counts}; held-out accuracy {result.accuracy:.1%}")


if __name__ == "__main__":
    main()
