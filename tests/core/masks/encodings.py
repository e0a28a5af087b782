"""One set of outlines, saved as each tool saves it."""

import json
from itertools import groupby

import numpy as np
from PIL import Image

from core.imaging.outline import Outline
from core.masks.readings import VOC_COLOURS


class Drawing:
    """A picture's name within its data set, its (width, height), and its (label, corners)."""

    def __init__(self, name, size, *objects):
        self.name, self.size, self.objects = name, size, objects

    def pixels(self, corners=None):
        polygons = [corners] if corners is not None else [each for _, each in self.objects]
        return Outline(np.divide(each, self.size) for each in polygons).rasterise(*self.size)

    def file(self, root, suffix):
        path = (root / self.name).with_suffix(suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def classes_of(drawings):
    return sorted({label for each in drawings for label, _ in each.objects})


def with_border(pixels, width=2):
    """0 outside, 1 on the object, 2 on a border around it."""
    padded = np.pad(pixels, width)
    shifts = range(-width, width + 1)
    near = np.any([np.roll(padded, (y, x), (0, 1)) for y in shifts for x in shifts], axis=0)
    return 2 * near[width:-width, width:-width] - pixels


def runs_of(pixels):
    return [0] * int(pixels.flat[0]) + [len(list(run)) for _, run in groupby(pixels.ravel())]


def packed(runs):
    """As the COCO API's `rleToString`."""
    text = ""
    for index, run in enumerate(runs):
        rest, more = run - (runs[index - 2] if index > 2 else 0), True
        while more:
            digit, rest = rest & 31, rest >> 5
            more = rest != (-1 if digit & 16 else 0)
            text += chr(48 + digit + 32 * more)
    return text


def images(values, scale=1):
    """Mask images with these values for background, object and border."""

    def save(drawings, root):
        for each in drawings:
            levels = with_border(each.pixels()).repeat(scale, 0).repeat(scale, 1)
            Image.fromarray(np.uint8(values)[levels]).save(each.file(root, ".png"))
        return root

    return save


def voc_maps(drawings, root):
    classes = ["_background_", *classes_of(drawings)]
    for each in drawings:
        levels = np.uint8([0, 0, 255])[with_border(each.pixels())]
        for label, corners in each.objects:
            levels[each.pixels(corners)] = classes.index(label)
        image = Image.fromarray(levels)
        image.putpalette(VOC_COLOURS.tobytes())
        image.save(each.file(root / "SegmentationClass", ".png"))
    (root / "class_names.txt").write_text("\n".join(classes), "utf-8")
    return root


def voc_boxes(drawings, root):
    for each in drawings:
        text = "<size><width>{}</width><height>{}</height></size>".format(*each.size)
        for label, corners in each.objects:
            (left, top), (right, bottom) = np.min(corners, 0) + 1, np.max(corners, 0)
            edges = {"xmin": left, "ymin": top, "xmax": right, "ymax": bottom}
            box = "".join(f"<{key}>{round(value)}</{key}>" for key, value in edges.items())
            text += f"<object><name>{label}</name><bndbox>{box}</bndbox></object>"
        each.file(root / "Annotations", ".xml").write_text(f"<annotation>{text}</annotation>")
    return root


def labelme(drawings, root):
    for each in drawings:
        shapes = [{"label": label, "points": corners} for label, corners in each.objects]
        fields = {"shapes": shapes, "imageWidth": each.size[0], "imageHeight": each.size[1]}
        each.file(root, ".json").write_text(json.dumps(fields))
    return root


def coco(form):
    def outline(drawing, corners):
        if form == "polygons":
            return {"segmentation": [np.ravel(corners).tolist()]}
        if form == "boxes":
            return {"bbox": [*np.min(corners, 0).tolist(), *np.ptp(corners, 0).tolist()]}
        runs = runs_of(drawing.pixels(corners).T)
        counts = runs if form == "runs" else packed(runs)
        return {"segmentation": {"counts": counts, "size": drawing.size[::-1]}}

    def save(drawings, root):
        classes = classes_of(drawings)
        fields = {
            "images": [
                {"id": n, "file_name": each.name, "width": each.size[0], "height": each.size[1]}
                for n, each in enumerate(drawings)
            ],
            "annotations": [
                {"image_id": n, "category_id": classes.index(label) + 5, **outline(each, corners)}
                for n, each in enumerate(drawings)
                for label, corners in each.objects
            ],
            "categories": [{"id": n + 5, "name": name} for n, name in enumerate(classes)],
        }
        root.mkdir(parents=True, exist_ok=True)
        (root / "instances.json").write_text(json.dumps(fields))
        return root / "instances.json"

    return save


def yolo(boxes=False):
    def save(drawings, root):
        classes = classes_of(drawings)
        for each in drawings:
            lines = []
            for label, corners in each.objects:
                points = np.divide(corners, each.size)
                if boxes:
                    points = [(points.min(0) + points.max(0)) / 2, np.ptp(points, 0)]
                lines.append(" ".join(map(str, [classes.index(label), *np.ravel(points)])))
            each.file(root / "labels", ".txt").write_text("\n".join(lines))
        (root / "data.yaml").write_text(f"nc: {len(classes)}\nnames: {classes}", "utf-8")
        return root

    return save


def cvat(painted=False):
    def shape(drawing, label, corners):
        if not painted:
            return f'<polygon label="{label}" points="{";".join(f"{x},{y}" for x, y in corners)}"/>'
        pixels = drawing.pixels(corners)[1:, 2:]
        place = f'left="2" top="1" width="{pixels.shape[1]}" height="{len(pixels)}"'
        return f'<mask label="{label}" rle="{", ".join(map(str, runs_of(pixels)))}" {place}/>'

    def save(drawings, root):
        text = "".join(
            f'<image name="{each.name}" width="{each.size[0]}" height="{each.size[1]}">'
            f"{''.join(shape(each, *part) for part in each.objects)}</image>"
            for each in drawings
        )
        root.mkdir(parents=True, exist_ok=True)
        (root / "annotations.xml").write_text(f"<annotations>{text}</annotations>", "utf-8")
        return root

    return save


IMAGES = {
    "black and white": images([0, 255, 0]),
    "ignored border": images([0, 1, 255]),
    "trimap": images([2, 1, 3]),
    "trimap from 0": images([1, 0, 2]),
    "matting trimap": images([0, 255, 128]),
    "label 100": images([0, 100, 0]),
    "labels from 1": images([1, 7, 1]),
    "on a colour": images([(0, 200, 250), (200, 150, 50), (0, 200, 250)]),
    "black on a colour": images([(250, 250, 0), (0, 0, 0), (250, 250, 0)]),
    "VOC as RGB": images([(0, 0, 0), (64, 0, 0), (224, 224, 192)]),
    "twice the size": images([0, 255, 0], scale=2),
}
OUTLINES = {
    "VOC maps": voc_maps,
    "LabelMe": labelme,
    "COCO polygons": coco("polygons"),
    "COCO runs": coco("runs"),
    "COCO packed runs": coco("packed"),
    "YOLO polygons": yolo(),
    "CVAT polygons": cvat(),
    "CVAT masks": cvat(painted=True),
}
BOXES = {"VOC boxes": voc_boxes, "COCO boxes": coco("boxes"), "YOLO boxes": yolo(boxes=True)}
