import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import core
from core.base.folders import data_folder_at
from core.base.progress import ignore_progress
from core.shortcuts import wording
from core.shortcuts.calls import Call, read_calls, save_call
from core.shortcuts.files import save_masks
from core.shortcuts.intervention import Photo
from core.shortcuts.sampling import FolderSample
from tests.core.shortcuts.stamped import SIZE, gauge_model, stamp, write

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("stamped")


@pytest.fixture(scope="module")
def corners(root):
    corners = write(root, blue=16)
    shutil.copy(root / "pictures/light/0.png", root / "pictures/light/copy.png")
    (root / "pictures/dark/broken.png").write_text("no picture")
    return corners | {"light/copy.png": corners["light/0.png"]}


@pytest.fixture(scope="module")
def steps(root, corners):
    return list(
        core.search_shortcuts(root / "pictures", gauge_model(stamp=1), masks=root / "masks")
    )


@pytest.fixture
def found(steps):
    return steps[-1]


def test_a_stamp_comes_first_with_its_pictures_and_its_proof(found, corners):
    mark = found.findings[0]
    assert (mark.kind, mark.label, mark.verdict) == ("mark", "light", "relied_on")
    assert {sample.name for sample in mark.samples} == corners.keys()
    assert wording.where(mark) == "in 13 of 17 light pictures, and no dark"
    assert wording.proof_sentence(mark) == "Adding it turns 12 of 12 dark pictures into light."
    plain = Image.open(found.root / "dark/0.png")
    (stamped := plain.copy()).paste(stamp(), (9, 6), stamp())
    assert mark.effect == pytest.approx(found.model.score(stamped) - found.model.score(plain), 0.15)
    proof = mark.experiment.proofs[0]
    assert (proof.added, proof.original.label, proof.twin.label) == (True, "dark", "light")
    assert [each.path.name for each in found.failures] == ["broken.png"]


def test_a_stamp_in_the_background_is_not_blamed_on_the_background(found):
    verdicts = {wording.title(each): each.verdict for each in found.findings[1:]}
    assert verdicts.keys() >= {"A blue colour cast", "The backgrounds"}
    assert set(verdicts.values()) == {"not_relied_on"}


def test_the_same_findings_get_other_verdicts_from_another_model(found):
    sample = FolderSample(replace(found, model=gauge_model(blue=-1)), ignore_progress)
    verdicts = {
        wording.title(each): sample.test(each).verdict
        for each in found
        if each.kind != "background"
    }
    assert (verdicts["A mark"], verdicts["A blue colour cast"]) == ("not_relied_on", "relied_on")


def test_a_mark_that_raises_two_independent_labels_alike_is_relied_on(found):
    weights = [[4, 300, 0], [-4, 300, 0]]
    task = replace(found.task, weights=weights, biases=[-2, 2], multi_label=True)
    sample = FolderSample(replace(found, model=found.model.with_task(task)), ignore_progress)
    result = sample.test(found.findings[0])
    assert (result.verdict, result.added.count) == ("relied_on", 12)
    assert (result.proofs[0].original.label, result.proofs[0].twin.label) == ("not light", "light")


def test_every_step_is_a_whole_result_that_says_what_is_left(steps):
    assert [len(step.findings) for step in steps[:-1]] == list(range(len(steps) - 1))
    assert [step.complete for step in steps[-2:]] == [False, True]
    assert wording.headline(steps[1]) == "1 finding so far: none is shown to be relied on."
    assert "backgrounds has not ended" in " ".join(wording.scope(steps[1]))
    assert wording.scope(steps[-1])[0].startswith("Looked for marks")


def test_masks_cover_the_stamp_and_little_else(found, corners, tmp_path):
    save_masks(found, tmp_path)
    for name, corner in corners.items():
        truth = Image.new("L", SIZE)
        truth.paste(stamp().getchannel("A"), corner)
        mask = np.asarray(Image.open(tmp_path / found.findings[0].id / name)) > 0
        assert mask[np.asarray(truth) > 127].all()
        assert mask.sum() < 1.3 * stamp().width * stamp().height


def test_a_box_takes_the_place_of_the_same_mark_and_keeps_its_call(found, corners, tmp_path):
    left, top = corners["light/3.png"]
    region = core.Region(*np.divide((left, top, left + 52, top + 26), SIZE * 2).tolist())
    boxed = core.with_mark(found, core.BoxedMark(found.root / "light/3.png", region))
    (mark,) = (each for each in boxed if each.kind == "mark")
    assert (set(mark.places), mark.verdict) == (set(corners), "relied_on")
    assert mark.id != found.findings[0].id
    with data_folder_at(tmp_path):
        save_call(found.findings[0], Call("part_of_object"))
        save_call(found.findings[0], call := Call("should_not_matter", "<b>OK</b>"))
        assert list(read_calls(boxed).values()) == [call, *[Call()] * (len(boxed.findings) - 1)]
        elsewhere = replace(mark, anchors=dict.fromkeys(mark.anchors, (0.3, 0.4, 0.6, 0.6)))
        assert read_calls(replace(boxed, findings=(elsewhere,))) == {mark.id: Call()}
    with pytest.raises(core.UsageError, match="is empty"):
        core.with_mark(
            found, core.BoxedMark(found.root / "light/3.png", core.Region(0.5, 0, 0.5, 1))
        )


def test_saved_findings_still_edit_pictures(found, tmp_path):
    core.save_shortcuts(found, tmp_path / "a.hmaxshortcuts")
    loaded = core.load_shortcuts(tmp_path / "a.hmaxshortcuts", found.model)
    photo = Photo.open(found.samples[0])
    for old, new in zip(found, loaded, strict=True):
        assert (new.experiment, new.places, new.crops) == (old.experiment, old.places, old.crops)
        twins = [x.intervention.twins(photo, np.random.default_rng(0)).twin for x in (old, new)]
        assert np.array_equal(*twins)
    with pytest.raises(core.FileError, match="another model"):
        core.load_shortcuts(tmp_path / "a.hmaxshortcuts", gauge_model())


def test_version_1_of_findings_and_of_a_call_opens(found, tmp_path):
    stored = core.load_shortcuts(SAMPLES / "shortcuts-v1.hmaxshortcuts", found.model)
    assert [each.kind for each in stored] == ["mark", "look", "background", "mark"]
    assert stored.findings[0].intervention.shown_by(Photo.open(found.findings[0].samples[0]))
    (tmp_path / "calls").mkdir()
    shutil.copy(SAMPLES / "call-v1.json", tmp_path / "calls")
    (tmp_path / "calls" / "damaged.json").write_text("{")
    with data_folder_at(tmp_path):
        assert read_calls(stored)[stored.findings[0].id] == Call("should_not_matter", "The stamp")


@pytest.mark.parametrize(
    ("kept", "words"), [("light/*", "there is only light"), ("*/[0-4].png", "Too few pictures")]
)
def test_too_little_to_search_is_said_plainly(found, tmp_path, kept, words):
    for path in found.root.glob(kept):
        (tmp_path / path.parent.name).mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / path.parent.name)
    nothing = core.find_shortcuts(tmp_path, found.model)
    assert (nothing.findings, wording.headline(nothing)) == ((), "Nothing could be told.")
    assert words in wording.scope(nothing)[0]


def test_an_audits_suspects_are_its_findings(found):
    few = found.samples[:8] + found.samples[-9:-1]
    cases = tuple(core.Case(each, verdict=found.model.predict(each.path)) for each in few)
    audit = core.Audit(found.model, found.task_name, found.root, 0, cases)
    suspects = core.find_suspects(audit)
    assert isinstance(suspects["light"][0], core.Suspect)
    assert (suspects["light"][0].kind, suspects["light"][0].verdict) == ("mark", "relied_on")
    with pytest.raises(core.DatasetError, match="two classes"):
        core.find_suspects(audit, seen=True)
