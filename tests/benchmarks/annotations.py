"""Reading a large COCO file: time and memory, at 500 MB and at a tenth of that."""

import json
import multiprocessing
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from tests.benchmarks.harness import Row

_OBJECTS, _CORNERS = 7, 30  # About as in COCO's own training set.


def rows(floor):
    for megabytes in (50, 500):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "instances.json")
            count = _write(path, megabytes)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, peak, kept, each = pool.apply(_measure, (path,))
        note = f"{count:,} pictures; then {each * 1000:.1f} ms a mask"
        yield Row(
            f"Read a COCO file of {megabytes} MB, processor time", seconds, unit="s", note=note
        )
        yield Row("Its peak memory", peak / 1e6, unit="MB", note=f"{kept / 1e6:.0f} MB afterwards")


def _write(path, megabytes):
    angles = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False)
    corners = (np.stack([np.cos(angles), np.sin(angles)], 1) * 99 + 240).round(2).ravel().tolist()
    rest = json.dumps({"segmentation": [corners], "bbox": corners[:4], "category_id": 1})[1:]
    count = megabytes * 10**6 // (_OBJECTS * (len(rest) + 34) + 70)
    images = [{"id": n, "file_name": f"{n}.jpg", "width": 640, "height": 480} for n in range(count)]
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"images": {json.dumps(images)}, "annotations": [')
        for n in range(count * _OBJECTS):
            file.write(f'{"," * bool(n)}{{"id": {n}, "image_id": {n % count}, {rest}')
        file.write('], "categories": [{"id": 1, "name": "cat"}]}')
    return count


def _measure(path):
    from dataclasses import replace

    from core import find_mask, picture_from_array

    blank = picture_from_array(np.zeros((480, 640), np.uint8), "blank")
    pictures = [replace(blank, path=path.with_name(f"{n}.jpg")) for n in range(101)]
    me, done, peak = psutil.Process(), threading.Event(), [0]

    def watch():
        while not done.wait(0.02):
            peak[0] = max(peak[0], me.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.process_time()
    assert find_mask(pictures[0], masks_folder=path)
    done.set()
    read = time.process_time()
    assert all(find_mask(picture, masks_folder=path) for picture in pictures[1:])
    return read - start, peak[0], me.memory_info().rss, (time.process_time() - read) / 100
