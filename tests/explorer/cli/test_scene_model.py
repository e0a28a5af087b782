from pathlib import Path

from core import scene as sc
from core.scene.values import ModelMark
from explorer import bundled
from explorer.cli import main

SAMPLE = Path(__file__).parents[2] / "samples" / "scene-v1-model.hmaxscene"


def test_explain_names_a_scenes_model_only_under_another(tmp_path, capsys):
    own = tmp_path / "own.hmaxscene"
    sc.save_scene(sc.Scene(model=ModelMark.of("renamed", bundled.load_model())), own)
    assert main(["explain", str(SAMPLE), str(own)]) == 0
    said = capsys.readouterr().err
    assert "saved with the model “pets”" in said
    assert "renamed" not in said
