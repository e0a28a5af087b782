"""Label edits, likely wrong labels, regularisation and mirrored copies."""

import numpy as np
import pytest
from PIL import Image, ImageOps

import core
from core.base.files import content_hash
from core.data.edit_files import read_label_edits, save_label_edits
from core.data.label_edits import LabelEdit, with_label_edits
from core.training import wording
from core.training.classifier import CANDIDATES, SvmProblem, soft_margins
from core.training.label_checks import left_out_scores
from core.training.options import options_of
from tests.drawn import drawn_folder, small_model, small_options, write_folder
from tests.tiny import tiny_model


def test_edits_apply_on_the_same_split_and_give_no_kernel_from_an_excluded_picture():
    before = small_model().task().split
    moved, dropped = [e for e in before if e.label == "bars" and not e.held_out][:2]
    tested = next(e for e in before if e.label == "rings" and e.held_out)
    edits = {
        moved.content_hash: LabelEdit("rings"),
        dropped.content_hash: LabelEdit(None),
        tested.content_hash: LabelEdit("bars"),
    }
    result = core.train(drawn_folder(), options=small_options(), edits=edits)
    after = {entry.name: entry for entry in result.task.split}
    assert {n: e.held_out for n, e in after.items()} == {
        e.name: e.held_out for e in before if e != dropped
    }
    assert (after[moved.name].label, after[tested.name].label) == ("rings", "bars")
    assert not result.model.trained_on(dropped.content_hash)
    assert result.accuracy == 0.75
    assert "2 pictures relabelled and 1 excluded. With 1 of" in wording.edits_sentence(result)
    first = result.doubtful_labels[0]
    assert (first.sample.name, first.rival) == (moved.name, "bars")


def test_edits_that_empty_a_class_are_named_as_the_cause():
    edits = {content_hash(path): LabelEdit(None) for path in (drawn_folder() / "bars").iterdir()}
    with pytest.raises(core.UsageError, match="edits leave too few training pictures of 'bars'"):
        core.train(drawn_folder(), options=small_options(), edits=edits)


def test_a_relabelling_leaves_other_tasks_alone():
    hashes = [content_hash(drawn_folder() / f"bars/0{number}.png") for number in range(3)]
    edits = LabelEdit("happy", "sad"), LabelEdit("slants", "bars"), LabelEdit("rings", "bars")
    edited = with_label_edits(
        core.scan_dataset(drawn_folder()), dict(zip(hashes, edits, strict=True))
    )
    labels = {sample.name: sample.label for sample in edited.samples}
    assert [labels.get(f"bars/0{number}.png") for number in range(3)] == ["bars", None, "rings"]


def test_the_csv_keeps_text_as_text_and_refuses_what_it_cannot_follow(tmp_path):
    path = tmp_path / "edits.csv"
    edits = {"a": LabelEdit("=1+1", "猫", 'x,\n"y".png'), "b": LabelEdit(None, "'tis", "-1.png")}
    save_label_edits(edits, path)
    assert read_label_edits(path) == edits
    text = path.read_text("utf-8")
    assert "'=1+1" in text
    for bad in (text.replace('"yes"', '"no"'), "name,label\na.png,cat"):
        path.write_text(bad, "utf-8")
        with pytest.raises(core.FileError, match=r"edits\.csv.*not an export of label edits"):
            read_label_edits(path)


@pytest.mark.parametrize("width", [4, 30])
def test_left_out_scores_are_those_of_fitting_without_the_picture(width):
    features, targets = np.random.default_rng(0).random((12, width)), np.arange(12) % 5 % 3
    weights, wanted = 1 / np.bincount(targets)[targets] / 3, np.eye(3)[targets]
    spread = weights @ ((features - weights @ features) ** 2).sum(axis=1) / min(12, width)
    rows, penalty = np.c_[features, np.ones(12)], np.diag([0.3 * spread] * width + [0])
    for row, scores in enumerate(left_out_scores(features, targets, [0.3])):
        weighted = rows.T * np.where(np.arange(12) == row, 0, weights)
        fitted = np.linalg.solve(weighted @ rows + penalty, weighted @ wanted)
        assert scores == pytest.approx(rows[row] @ fitted)


def choose_c(classes, features, labels, candidates=CANDIDATES):
    return SvmProblem.of(classes, features, labels).tuned(candidates).c


def test_regularisation_is_chosen_where_it_helps_and_not_where_all_do_alike():
    rng, signs = np.random.default_rng(0), np.tile([1, -1], 1040)
    features = 3 * rng.normal(0.2 * signs[:, None], 1, (2080, 40))
    labels, data = ["ab"[int(sign < 0)] for sign in signs], features[:80]
    problem = SvmProblem.of("ab", data, labels[:80])
    tasks = (each.task("t") for each in (problem, problem.tuned(CANDIDATES)))
    plain, tuned = (np.mean(t.class_scores(features[80:])[:, 0] * signs[80:] > 0) for t in tasks)
    assert tuned > plain + 0.02
    assert choose_c("ab", data + 9 * signs[:80, None], labels[:80]) == 1


@pytest.mark.parametrize("scale", [0.1, 1, 10])
def test_a_soft_margin_is_taken_only_where_it_costs_no_accuracy(scale):
    rng, signs = np.random.default_rng(0), np.tile([1, -1], 30)
    labels = ["ab"[int(sign < 0)] for sign in signs]
    plain = scale * rng.normal(2 * signs[:, None], 1, (60, 8))
    soft = soft_margins(plain)
    assert soft[0] * np.square(plain).sum(axis=1).mean() == pytest.approx(0.1, rel=0.05)
    assert choose_c("ab", plain, labels, (*soft, 1.0)) == soft[0]
    # Only the difference of the two tells the classes apart, which a soft margin cannot find.
    subtle = 3 * rng.normal(size=(60, 1)) + np.outer(signs, [1, 0])
    assert choose_c("ab", subtle, labels, (*soft_margins(subtle), 1.0)) == 1


def test_mirrored_copies_are_the_training_pictures_flipped(tmp_path):
    root, network = write_folder(tmp_path, {"bars": 4, "slants": 4}), tiny_model()
    options = core.TrainingOptions(mirrored=True)
    result = core.train(root, options=options, network=network)
    trained = [entry for entry in result.task.split if not entry.held_out]
    rows = []
    for entry in trained:
        with Image.open(root / entry.name) as picture:
            rows += [network.features(picture), network.features(ImageOps.mirror(picture))]
    labels = [entry.label for entry in trained]
    expected = SvmProblem.of(result.task.classes, np.reshape(rows, (6, 2, -1)), labels).task("t")
    assert result.task.weights == pytest.approx(expected.weights, abs=2e-3)
    right = [result.model.predict(root / entry.name).label == entry.label for entry in trained]
    assert result.training_accuracy == np.mean(right)
    assert options_of(result.model, result.task).mirrored


def test_evaluation_takes_the_remedies_too():
    options, stages = small_options(per_class=3, mirrored=True, regularise=True), set()
    found = core.evaluate(drawn_folder(), None, options, 1, lambda step: stages.add(step.stage))
    assert found.accuracy_mean > 0.8
    assert "Choosing the regularisation" in stages
