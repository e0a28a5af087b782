import numpy as np
import pytest
from PIL import Image

from core.base.errors import MaskError
from core.data.datasets import Sample
from core.data.notebook import Notebook
from core.imaging.outline import Outline
from core.imaging.pictures import open_picture, picture_from_array
from core.masks.search import find_mask, plan_masks
from tests.core.masks.test_files import OBJECT, mat_bytes


def png(path, rows=1):
    """A picture or mask that is known by its number of white rows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.indices(OBJECT.shape)[0] < rows).save(path, "PNG")
    return path


def rows(mask):
    return mask and mask.pixels[:, 0].sum()


def test_a_drawing_comes_before_a_file_and_a_file_before_caltech(tmp_path):
    picture = open_picture(png(tmp_path / "101_ObjectCategories/Faces/image_0007.jpg"))
    notebook, masks = Notebook(tmp_path / "notes"), tmp_path / "masks"
    masks.mkdir()
    assert find_mask(picture, masks_folder=masks, notebook=notebook) is None

    (tmp_path / "Annotations/Faces_2").mkdir(parents=True)
    (tmp_path / "Annotations/Faces_2/annotation_0007.mat").write_bytes(mat_bytes())
    mask = find_mask(picture, masks_folder=masks, notebook=notebook)
    assert mask.source == "annotation_0007.mat"
    assert np.array_equal(mask.pixels, OBJECT)

    png(masks / "Faces/image_0007.png", 5)
    assert rows(find_mask(picture, masks_folder=masks, notebook=notebook)) == 5

    notebook.set_outline(picture.content_hash, Outline.box(0, 0, 1, 0.5))
    mask = find_mask(picture, masks_folder=masks, notebook=notebook)
    assert (mask.source, rows(mask)) == ("drawn outline", 15)
    assert rows(find_mask(picture, notebook=notebook, outline=Outline.box(0, 0, 1, 0.1))) == 3

    copy = open_picture(png(tmp_path / "elsewhere/Faces/image_0007.jpg"))
    assert np.array_equal(find_mask(copy, masks_folder=tmp_path / "Annotations").pixels, OBJECT)


@pytest.mark.parametrize(
    ("picture", "mask", "label"),
    [
        ("cat/a.b[1].jpg", "cat/a.b[1].png", None),
        ("cat/a.jpg", "cat/a.PNG", "cat"),
        ("cat/2020/a.jpg", "cat/2020/a.png", "cat"),
        ("cat/2020/a.jpg", "cat/2020/a.png", None),
        ("cat/2020/a.jpg", "cat/a.png", "cat"),
        ("train/cat/a.jpg", "train/cat/a.png", "cat"),
        ("train/cat/a.jpg", "cat/a.png", "cat"),
        ("loose/a.jpg", "cat/a.png", "cat"),
    ],
)
def test_layouts_of_a_masks_folder(picture, mask, label, tmp_path):
    png(tmp_path / "masks" / mask, 7)
    png(tmp_path / "masks/dog/a.png", 2)
    opened = open_picture(png(tmp_path / "data" / picture))
    assert rows(find_mask(opened, label=label, masks_folder=tmp_path / "masks")) == 7


@pytest.mark.parametrize("folders", [("train/cat", "test/cat"), ("cat/2020", "cat/2021")])
def test_a_mask_that_two_pictures_could_claim_is_refused(folders, tmp_path):
    first, _ = (open_picture(png(tmp_path / "data" / each / "a.jpg")) for each in folders)
    png(tmp_path / "masks/cat/a.png")
    with pytest.raises(MaskError, match="could belong to"):
        find_mask(first, label="cat", masks_folder=tmp_path / "masks")
    png(tmp_path / "masks" / folders[0] / "a.png", 4)
    assert rows(find_mask(first, label="cat", masks_folder=tmp_path / "masks")) == 4


@pytest.mark.parametrize("folders", [("train/cat", "val/dog"), ("cat/2020", "dog/2020")])
def test_a_plan_gives_no_mask_to_two_pictures_however_far_apart(folders, tmp_path):
    paths = [png(tmp_path / "data" / each / "a.jpg") for each in folders]
    samples = [Sample(path, "", label) for path, label in zip(paths, ("cat", "dog"), strict=True)]
    png(tmp_path / "masks/a.png")
    places = plan_masks(tmp_path / "masks", samples).places.values()
    assert ["could belong to" in str(each) for each in places] == [True, True]


def test_a_hidden_folder_of_thumbnails_claims_no_mask(tmp_path):
    picture, _ = (png(tmp_path / "data" / each / "a.jpg") for each in ("cat", ".thumbs"))
    png(tmp_path / "masks/a.png", 4)
    assert rows(find_mask(open_picture(picture), label="cat", masks_folder=tmp_path / "masks")) == 4


def test_a_picture_takes_neither_another_ones_mask_nor_itself(tmp_path):
    top, nested = (open_picture(png(tmp_path / p)) for p in ("data/cat/a.png", "data/cat/x/a.png"))
    png(tmp_path / "masks/cat/a.png")
    assert find_mask(nested, label="cat", masks_folder=tmp_path / "masks") is None
    assert find_mask(top, label="cat", masks_folder=tmp_path / "data") is None


def test_a_pasted_picture_has_only_its_drawing(tmp_path):
    pasted = picture_from_array(np.zeros((10, 4), np.uint8), "Pasted")
    assert find_mask(pasted, masks_folder=tmp_path) is None
    assert rows(find_mask(pasted, outline=Outline.box(0, 0, 1, 0.2))) == 2
    with pytest.raises(MaskError, match="encloses nothing"):
        find_mask(pasted, outline=Outline.box(0.5, 0, 0.5, 1))
    with pytest.raises(MaskError, match="typo"):
        find_mask(pasted, masks_folder=tmp_path / "typo")


@pytest.mark.parametrize("category", ["airplanes", "Motorbikes", "chair", "dalmatian"])
def test_caltech_pictures_find_their_outlines(category, caltech):
    picture = open_picture(caltech / category / "image_0007.jpg")
    mask = find_mask(picture)
    assert mask.pixels.shape == picture.rgba.shape[:2]
    assert 0.05 < mask.pixels.mean() < 0.8


@pytest.mark.parametrize("number", ["0118", "0202"])
def test_caltechs_degenerate_outlines_are_refused_by_name(number, caltech):
    with pytest.raises(MaskError, match=f"annotation_{number}.mat: .*three points"):
        find_mask(open_picture(caltech / "airplanes" / f"image_{number}.jpg"))
