import json
import pickle
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from core.base.errors import DatasetError, MaskError
from core.imaging.outline import Outline
from core.imaging.pictures import open_picture
from core.masks import folders as mask_folders
from core.masks.search import find_mask, load_mask, plan_masks
from core.scanning.layouts import scan_dataset
from tests.core.masks.encodings import BOXES, IMAGES, OUTLINES, Drawing, coco, cvat, labelme, yolo

SIZE = (48, 36)
CAT, DOG = [(5, 6), (22, 4), (25, 25), (9, 30)], [(30, 8), (43, 12), (33, 28)]
BOTH = Drawing("both.png", SIZE, ("cat", CAT), ("big dog", DOG))
PETS = [Drawing("cat/1.png", SIZE, ("cat", CAT)), Drawing("dog/1.png", SIZE, ("dog", DOG))]


def photos(root, drawings):
    noise = np.random.default_rng(0).integers(0, 256, SIZE[::-1], np.uint8)
    for each in drawings:
        Image.fromarray(noise).save(each.file(root, ".png"))
    return [open_picture(root / each.name, 8) for each in drawings]


@pytest.mark.parametrize("form", IMAGES | OUTLINES)
def test_every_encoding_gives_the_outlines_own_pixels(form, tmp_path):
    pictures, source = (
        photos(tmp_path / "pets", PETS),
        (IMAGES | OUTLINES)[form](PETS, tmp_path / "m"),
    )
    plan = plan_masks(source, scan_dataset(tmp_path / "pets").samples)
    plan.check_settled()
    for drawing, picture in zip(PETS, pictures, strict=True):
        for masks in (source, pickle.loads(pickle.dumps(plan))):
            mask = find_mask(picture, label=drawing.objects[0][0], masks_folder=masks)
            assert np.array_equal(mask.pixels, drawing.pixels())
            assert not mask.boxes
    (stranger,) = photos(tmp_path / "pets", [Drawing("cat/2.png", SIZE)])
    assert find_mask(stranger, label="cat", masks_folder=source) is None


@pytest.mark.parametrize("form", OUTLINES)
def test_the_object_is_the_pictures_class_or_else_everything(form, tmp_path):
    ignored = ("__ignore__", [(3, 32), (40, 32), (40, 35)])
    drawn = Drawing(BOTH.name, SIZE, *BOTH.objects, *[ignored] * (form != "VOC maps"))
    (picture,), source = (
        photos(tmp_path / "photos", [BOTH]),
        OUTLINES[form]([drawn], tmp_path / "m"),
    )
    for label, corners in (("cat", CAT), ("Big_Dog", DOG), (None, None), ("__ignore__", None)):
        mask = find_mask(picture, label=label, masks_folder=source)
        assert np.array_equal(mask.pixels, BOTH.pixels(corners)), label
    assert "No annotation is named" in mask.notes[0]


@pytest.mark.parametrize("form", OUTLINES)
def test_another_class_never_stands_in_for_one_that_the_annotations_know(form, tmp_path):
    sofa = Drawing("sofa.png", SIZE, ("big dog", DOG))
    both, other = photos(tmp_path / "photos", [BOTH, sofa])
    source = OUTLINES[form]([BOTH, sofa], tmp_path / "m")
    for label in ("cat", "Cats"):
        assert np.array_equal(
            find_mask(both, label=label, masks_folder=source).pixels, BOTH.pixels(CAT)
        )
        try:
            assert find_mask(other, label=label, masks_folder=source) is None
        except MaskError as error:
            assert f"marks no {label}, only big dog" in error.cause  # noqa: PT017
    assert find_mask(other, label="poodle", masks_folder=source).pixels.any()


@pytest.mark.parametrize("form", OUTLINES | BOXES)
@pytest.mark.parametrize("name", ["9ab31c07-été_1", "12345678__été_1", "%C3%A9t%C3%A9%201"])
def test_names_as_label_studio_changes_them_and_the_litter_of_macos(form, name, tmp_path):
    (picture,) = photos(tmp_path / "photos", [Drawing("été 1.png", SIZE)])
    drawn = Drawing(f"{name}.png", SIZE, *BOTH.objects)
    source = (OUTLINES | BOXES)[form]([drawn], tmp_path / "m")
    for path in list((tmp_path / "m").rglob("*")):
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7\xff\xfe")
    assert find_mask(picture, label="cat", masks_folder=source).pixels[15, 15]
    photos(tmp_path / "photos", [drawn])  # Now the name is another picture's own.
    assert find_mask(picture, label="cat", masks_folder=source) is None


def test_coco_with_a_category_called_shapes_and_a_box_as_its_segmentation(tmp_path):
    (picture,) = photos(tmp_path, [BOTH])
    box = {
        "image_id": 1,
        "category_id": 1,
        "bbox": [4, 6, 20, 10],
        "segmentation": [[4, 6, 20, 10]],
    }
    fields = {"categories": [{"id": 1, "name": "shapes"}], "annotations": [box]}
    path = tmp_path / "coco.json"
    path.write_text(json.dumps(fields | {"images": [{"id": 1, "file_name": BOTH.name}]}))
    assert find_mask(picture, masks_folder=path).boxes == ((4 / 48, 6 / 36, 24 / 48, 16 / 36),)


@pytest.mark.parametrize("form", BOXES)
def test_a_box_says_that_it_is_one(form, tmp_path):
    (picture,) = photos(tmp_path / "photos", [BOTH])
    mask = find_mask(picture, label="cat", masks_folder=BOXES[form]([BOTH], tmp_path / "m"))
    assert mask.boxes == ((5 / 48, 4 / 36, 25 / 48, 30 / 36),)
    assert mask.pixels.sum() == 20 * 26
    assert "only a box" in mask.notes[0]


def test_an_outline_beats_a_box_and_a_drawing_says_that_it_overrides(tmp_path):
    (picture,) = photos(tmp_path / "JPEGImages", [BOTH])
    BOXES["VOC boxes"]([BOTH], OUTLINES["VOC maps"]([BOTH], tmp_path))
    assert np.array_equal(find_mask(picture, masks_folder=tmp_path).pixels, BOTH.pixels())
    drawn = Outline.box(0, 0, 0.5, 0.5)
    assert "overrides" in find_mask(picture, masks_folder=tmp_path, outline=drawn).notes[0]
    assert find_mask(picture, outline=drawn).notes == ()


def test_labelme_beside_its_picture_with_a_hole(tmp_path):
    hole = [(12, 12), (18, 12), (18, 18), (12, 18)]
    drawn = Drawing("a.png", SIZE, ("cat", CAT), ("_background_", hole))
    (picture,) = photos(labelme([drawn], tmp_path), [drawn])
    wanted = drawn.pixels(CAT) & ~drawn.pixels(hole)
    assert np.array_equal(find_mask(picture).pixels, wanted)
    assert np.array_equal(find_mask(picture, masks_folder=tmp_path).pixels, wanted)
    assert np.array_equal(load_mask(tmp_path / "a.json", picture), wanted)


@pytest.mark.parametrize("stored", [False, True])
def test_the_stated_size_tells_whether_shapes_lie_on_the_upright_picture(stored, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("L", SIZE if stored else SIZE[::-1]).save(tmp_path / "both.png", exif=exif)
    mask = find_mask(open_picture(tmp_path / "both.png"), masks_folder=labelme([BOTH], tmp_path))
    assert np.array_equal(mask.pixels, np.rot90(BOTH.pixels(), -1) if stored else BOTH.pixels())


@pytest.mark.parametrize("save", [coco("polygons"), cvat(), labelme, IMAGES["trimap"]])
def test_a_bare_name_that_two_classes_share_is_given_to_neither(save, tmp_path):
    cat, _ = photos(tmp_path / "pets", PETS)
    source = save([Drawing("1.png", SIZE, ("pet", CAT))], tmp_path / "m")
    with pytest.raises(MaskError, match="could belong to"):
        find_mask(cat, label="cat", masks_folder=source)
    assert find_mask(cat, masks_folder=save(PETS[1:], tmp_path / "dogs only")) is None


@pytest.mark.parametrize(
    "fault",
    [
        {"segmentation": [[1, 2, 3]]},
        {"segmentation": [[1, 2, 3, float("nan"), 9, 9]]},
        {"segmentation": [[1, 2, 3, 1e300, 9, 9]]},
        {"segmentation": "text"},
        {"segmentation": {"counts": [5, 5], "size": [36, 48]}},
        {"segmentation": {"counts": "~~~", "size": [36, 48]}},
        {"segmentation": {"counts": [10**12], "size": [10**6, 10**6]}},
        {"segmentation": [], "bbox": [1, 2]},
    ],
)
def test_a_bad_coco_record_costs_only_its_own_picture(fault, tmp_path):
    (cat, dog), path = photos(tmp_path / "pets", PETS), coco("packed")(PETS, tmp_path)
    fields = json.loads(path.read_text())
    fields["annotations"][0] |= fault
    fields["annotations"] += [None, {"id": 3}]
    fields["images"].append(7)
    path.write_text(json.dumps(fields, indent=1), "utf-8-sig")
    with pytest.raises(MaskError, match=r"instances\.json: its record of .*1\.png"):
        find_mask(cat, masks_folder=path)
    assert np.array_equal(find_mask(dog, masks_folder=path).pixels, PETS[1].pixels())


def test_a_coco_file_is_parsed_once_and_again_when_it_changes(tmp_path, monkeypatch):
    pictures, path = photos(tmp_path / "pets", PETS), coco("polygons")(PETS, tmp_path)
    calls, index = [], mask_folders.index_coco
    monkeypatch.setattr(mask_folders, "index_coco", lambda path: calls.append(path) or index(path))
    plan = plan_masks(path, scan_dataset(tmp_path / "pets").samples)
    assert all(find_mask(each, masks_folder=masks) for each in pictures for masks in (path, plan))
    assert len(calls) == 1
    coco("polygons")(PETS[1:], tmp_path)
    assert find_mask(pictures[0], label="cat", masks_folder=path) is None
    with pytest.raises(MaskError, match="has changed"):
        find_mask(pictures[0], masks_folder=plan)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("both.xml", '<!DOCTYPE a [<!ENTITY e "cat">]><annotation>&e;</annotation>', "entities"),
        ("all.xml", '<!DOCTYPE a [<!ENTITY e "x">]><annotations>&e;</annotations>', "entities"),
        ("all.xml", "<annotations><track/></annotations>", "CVAT for video"),
        ("all.json", '{"images": [{"id": 1', "COCO"),
        ("both.json", '{"shapes": [], "imageWidth"', "LabelMe"),
        ("both.txt", "0 .5 .5 .2 .2\n1 24 18 10 10", "line 2 .* fractions"),
    ],
)
def test_an_unusable_file_is_refused_by_name(name, text, cause, tmp_path):
    (picture,) = photos(tmp_path / "images", [BOTH])
    (tmp_path / name).write_text(text)
    for source in (tmp_path, tmp_path / name):
        with pytest.raises(MaskError, match=f"{name}: .*{cause}"):
            find_mask(picture, masks_folder=source)


def test_a_folder_that_yields_nothing_says_what_was_looked_for(tmp_path):
    photos(tmp_path / "pets", PETS)
    plan = plan_masks(yolo()([BOTH], tmp_path / "m"), scan_dataset(tmp_path / "pets").samples)
    assert all(word in plan.sentence for word in ("cat/1.png", "1.txt", "1.xml", "COCO"))


@pytest.mark.parametrize("form", OUTLINES | BOXES)
def test_a_flat_folder_takes_its_classes_from_annotations(form, tmp_path):
    flat = [Drawing(f"{n}.png", SIZE, (("cat", "dog")[n % 2], CAT)) for n in range(4)]
    drawings = [*flat, Drawing("both.png", SIZE, ("cat", CAT), ("dog", DOG))]
    photos(tmp_path / "images", [*drawings, Drawing("none.png", SIZE)])
    source = (OUTLINES | BOXES)[form](drawings, tmp_path)
    for dataset in (scan_dataset(tmp_path), scan_dataset(tmp_path / "images", labels=source)):
        assert [(x.path.stem, x.label[0]) for x in dataset.samples] == list(
            zip("0213", "ccdd", strict=True)
        )
        assert "several classes: 1 picture." in dataset.notes[1]
        assert {each.path.name for each in dataset.skipped} == {"both.png", "none.png"}
        assert all(plan_masks(dataset.masks, dataset.samples).places.values())


def test_yolo_splits_keep_their_own_labels(tmp_path):
    names = {"train/1": "cat", "train/2": "dog", "valid/1": "dog"}
    drawings = [Drawing(f"{name}.png", SIZE, (label, CAT)) for name, label in names.items()]
    photos(tmp_path / "images", drawings)
    with pytest.raises(DatasetError, match="splits but no classes"):
        scan_dataset(tmp_path)
    yolo()(drawings, tmp_path)
    for root in (tmp_path, tmp_path / "images"):
        dataset = scan_dataset(root)
        sides = [(each.label, each.part) for each in dataset.samples]
        assert sides == [("cat", "train"), ("dog", "train"), ("dog", "test")]
        assert "valid is held out" in dataset.notes[-1]


@pytest.mark.parametrize("stem", ["2011_000003", "2011_000006", "2011_000025"])
def test_the_three_forms_of_labelmes_example_agree(stem, test_data):
    root = test_data / "annotations" / "labelme" / "instance_segmentation"
    picture = open_picture(root / "data_annotated" / f"{stem}.jpg", 8)
    forms = ("data_annotated", "data_dataset_coco", "data_dataset_voc")
    masks = [find_mask(picture, masks_folder=root / form).pixels for form in forms]
    assert all((a & b).sum() / (a | b).sum() >= 0.98 for a, b in combinations(masks, 2))


@pytest.mark.parametrize(
    ("folder", "name", "label", "area"),
    [
        ("datumaro/coco_dataset", "coco_instances/images/train/a.jpg", None, 3),
        ("datumaro/coco_dataset", "coco_instances/images/val/b.jpg", "a", 2),
        ("datumaro/coco_dataset", "coco_instances/images/val/b.jpg", "b", 20),
        ("datumaro/cvat_dataset/for_images/export_task", "images/img0.jpg", None, 8),
        ("datumaro/yolo_dataset/labels", "images/val/1.jpg", "label_2", 8),
        ("datumaro/yolo_dataset/strict", "obj_train_data/1.jpg", "label_4", 6),
        ("labelme/bbox_detection/data_dataset_voc", "JPEGImages/2011_000003.jpg", None, 60834),
        ("labelme/primitives", "primitives.jpg", "rectangle", 100 * 100 + 151 * 102),
        ("labelme/primitives", "primitives.jpg", "circle", pytest.approx(np.pi * 2581, 0.005)),
        ("labelme/primitives", "primitives.jpg", "octagon", pytest.approx(7000, 0.1)),
    ],
)
def test_files_that_tools_wrote(folder, name, label, area, test_data):
    root = test_data / "annotations" / folder
    assert (
        find_mask(open_picture(root / name, 8), label=label, masks_folder=root).pixels.sum() == area
    )


def test_classes_named_like_a_layouts_folders_keep_their_own_masks(tmp_path):
    drawings = [
        Drawing(f"{label}/1.png", SIZE, (label, corners))
        for label, corners in (("masks", CAT), ("photos", DOG), ("hats", CAT))
    ]
    pictures, source = photos(tmp_path / "data", drawings), tmp_path / "m"
    IMAGES["black and white"](drawings[:2], source)
    found = [find_mask(x, label=x.path.parent.name, masks_folder=source) for x in pictures]
    assert [x and x.pixels.sum() for x in found] == [x.pixels().sum() for x in drawings[:2]] + [
        None
    ]


def test_a_record_in_another_folder_is_another_pictures(tmp_path):
    cat, _ = photos(tmp_path / "cats only", [PETS[0], Drawing("cat/2.png", SIZE)])
    path = coco("polygons")([PETS[1], Drawing("cat/2.png", SIZE, ("cat", CAT))], tmp_path)
    assert find_mask(cat, masks_folder=path) is None


def cat_in(folder, files):
    (picture,) = photos(folder / "photos", [BOTH])
    for name, text in files.items():
        (folder / name).write_text(text if isinstance(text, str) else json.dumps(text))
    return find_mask(picture, label="cat", masks_folder=folder / next(iter(files)))


def in_coco(**fields):
    images = [{"id": 1, "file_name": "both.png"}]
    return {"c.json": {"images": images, "annotations": [{"image_id": 1, **fields}]}}


def in_cvat(*parts):
    return {"c.xml": f'<annotations><image name="both.png">{"".join(parts)}</image></annotations>'}


def in_voc(*objects):
    text = "".join(f"<object><name>cat</name>{each}</object>" for each in objects)
    return {"both.xml": f"<annotation>{text}</annotation>"}


VOC_BOX = "<bndbox><xmin>11</xmin><ymin>15</ymin><xmax>30</xmax><ymax>22</ymax></bndbox>"
VOC_TURN = "<attributes><attribute><name>rotation</name><value>30</value></attribute></attributes>"
TURNED = [(13.34, 9.536), (30.66, 19.536), (26.66, 26.464), (9.34, 16.464)]  # Clockwise.


@pytest.mark.parametrize(
    "files",
    [
        in_coco(bbox=[10, 14, 20, 8], attributes={"rotation": 30}),
        in_coco(segmentation=[np.ravel(TURNED).tolist()]),
        in_cvat('<box label="cat" xtl="10" ytl="14" xbr="30" ybr="22" rotation="30"/>'),
        in_voc(VOC_BOX + VOC_TURN, VOC_BOX + "<deleted>1</deleted>"),
        {"both.txt": " ".join(map(str, [0, *np.divide(TURNED, SIZE).ravel()]))},
    ],
)
def test_a_turned_box_in_each_format(files, tmp_path):
    mask = cat_in(tmp_path, files)
    assert np.array_equal(mask.pixels, BOTH.pixels(TURNED))
    assert mask.boxes


def test_a_ring_in_one_stroke_keeps_its_hole(tmp_path):
    outer, inner = [2, 2, 22, 2, 22, 22, 2, 22, 2, 2], [7, 7, 17, 7, 17, 17, 7, 17, 7, 7]
    assert cat_in(tmp_path, in_coco(segmentation=[outer + inner])).pixels.sum() == 400 - 100


@pytest.mark.parametrize(("layer", "area"), [(-1, 100), (0, 100), (1, 60)])
def test_in_cvat_a_higher_layer_hides_a_lower(layer, area, tmp_path):
    cat = '<polygon label="cat" points="0,0;10,0;10,10;0,10"/>'
    dog = f'<polygon label="dog" points="6,0;20,0;20,20;6,20" z_order="{layer}"/>'
    assert cat_in(tmp_path, in_cvat(cat, dog)).pixels.sum() == area


def test_run_lengths_whose_sum_wraps_round_are_refused(tmp_path):
    counts = [2**63 - 1, 2**63 - 1, 48 * 36 + 2]
    with pytest.raises(MaskError, match="do not add up"):
        cat_in(tmp_path, in_coco(segmentation={"counts": counts, "size": [36, 48]}))


def test_yolos_classes_come_from_the_chosen_file_as_it_is_now(tmp_path, monkeypatch):
    monkeypatch.setattr(mask_folders, "SETTLED_NS", 0)
    rows = "0 .25 .5 .5 1 .1 .1 .2 .2\n1 .75 .5 .25 1 .7 .1 .8 .2"
    pose = "kpt_shape: [2, 2]\n"
    files = {"own.yaml": pose + "names: [dog, cat]", "data.yaml": pose + "nc: 2", "both.txt": rows}
    assert cat_in(tmp_path, files).boxes == ((0.625, 0, 0.875, 1),)
    assert cat_in(tmp_path, {"own.yaml": pose + "names: {0: cat}"}).boxes == ((0, 0, 0.5, 1),)
    with pytest.warns(UserWarning, match="only a box"):
        pixels = load_mask(tmp_path / "both.txt", open_picture(tmp_path / "photos/both.png", 8))
    assert pixels.mean() == 0.75


def test_a_long_comment_does_not_hide_that_a_file_is_cvats(tmp_path):
    (text,) = in_cvat('<box label="cat" xtl="0" ytl="0" xbr="5" ybr="4"/>').values()
    assert cat_in(tmp_path, {"c.xml": f"<!--{'licence ' * 999}-->{text}"}).pixels.sum() == 20
