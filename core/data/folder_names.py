"""What a name says in the usual layouts: a split, a kind of file, or a class."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_PICTURE_WORDS = {"image", "img", "photo", "picture", "pic", "jpegimage", "visualization"}
_MASK_WORDS = {"mask", "trimap", "seg", "segmentation", "gt", "groundtruth", "truth", "outline"}
_ANNOTATION_WORDS = {"annotation", "ann", "label", "labelme", "xml", "json", "txt"}
_FILLERS = {
    *("jpeg", "jpg", "png", "clas", "object", "instance", "ground", "data", "dataset", "obj"),
    *("voc", "vocdevkit", "coco", "yolo", "cvat", "annotated", "default", "export", "binary"),
}
_LAYOUT_WORDS = _PICTURE_WORDS | _MASK_WORDS | _ANNOTATION_WORDS | _FILLERS
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_MASK_ENDING = re.compile(r"[-_. ](mask|seg|segmentation|gt|label|trimap)s?$", re.IGNORECASE)
# Eight hexadecimal digits, unless they are a date or a counter.
_UPLOAD_PREFIX = re.compile(r"^(?!(19|20)\d\d[01]\d[0-3]\d|000)[0-9a-f]{8}(-|__)")


def composed(name: str) -> str:
    """The same for a name with its accents as separate characters, as macOS stores them."""
    return unicodedata.normalize("NFC", name)


def split_of(name: str) -> str | None:
    """One of "train", "val" and "test", if a folder's name is a usual word for it."""
    return _SPLITS.get(name.lower())


def split_within(name: str) -> str | None:
    """As `split_of`, for names such as instances_val2017 too."""
    return next((_SPLITS[word] for word in _words(name) if word in _SPLITS), None)


@lru_cache(maxsize=4096)
def meaning_of(folder: str) -> str:
    """What a folder says of its files: "train" for train2017, and "" for JPEGImages or masks."""
    words = _words(folder)
    telling = [word for word in words if word not in _LAYOUT_WORDS]
    if words and not telling:
        return ""
    if len(telling) == 1 and telling[0] in _SPLITS:
        return _SPLITS[telling[0]]
    return composed(folder).casefold()


def is_layout_name(folder: str) -> bool:
    """Whether it names a split or a kind of file, and so perhaps no class."""
    return not meaning_of(folder) or meaning_of(folder) in _SPLITS


def names_masks(folder: str) -> bool:
    return not _MASK_WORDS.isdisjoint(_words(folder))


def names_markup(folder: str) -> bool:
    """Whether it names masks or annotations."""
    return not (_MASK_WORDS | _ANNOTATION_WORDS).isdisjoint(_words(folder))


def names_pictures(folder: str) -> bool:
    words = set(_words(folder))
    pictures = words & _PICTURE_WORDS and not names_markup(folder)
    return is_layout_name(folder) and bool(pictures or "visualization" in words)


def among_pictures(folders: Sequence[str]) -> bool:
    """Whether the last of them that names pictures or masks names pictures."""
    said = [each for each in folders if names_masks(each) or names_pictures(each)]
    return any(map(names_pictures, said[-1:]))


def names_instances(folder: str) -> bool:
    """Whether its label maps number the objects, and so cannot tell their classes."""
    return folder.lower().endswith(("object", "instance", "instances"))


def without_mask_ending(stem: str) -> str:
    """tom for tom_mask."""
    return _MASK_ENDING.sub("", stem)


def unquoted(name: str) -> str:
    """The path within an address, such as Label Studio's /data/local-files/?d=my%20cats/tom.jpg."""
    return composed(unquote(name.replace("?d=", "").partition("?")[0]))


def upload_key(name: str) -> str:
    """Equal for a file's name and what Label Studio makes of it, but for its prefix."""
    return re.sub(r"[^-\w.]", "", composed(name).casefold().replace(" ", "_"))


def key_before_upload(name: str) -> str | None:
    """The `upload_key` of the file that an upload gave this name; None if nothing shows one."""
    original = _UPLOAD_PREFIX.sub("", unquoted(name))
    return upload_key(original) if original != composed(name) else None


def _words(name: str) -> list[str]:
    """In lower case and without a plural's s."""
    return [word.lower().removesuffix("s") for word in _WORD.findall(name)]
