from core.families.hmax.config import NetworkConfig
from core.reproduce import sharing
from explorer import bundled


def test_the_experiment_follows_from_its_seed(monkeypatch):
    cutouts = bundled.cutouts()
    objects = {"chair": [cutouts["chair"].path], "dalmatian": [cutouts["dalmatian"].path]}
    small = {"_REPEATS": 3, "_KERNELS": 20, "_SHUFFLES": 2, "_CONFIG": NetworkConfig(image_size=64)}
    for name, value in small.items():
        monkeypatch.setattr(sharing, name, value)
    first, again = (list(sharing.rows(objects)) for _ in range(2))
    assert first == again
    fine, _, symbol, shuffled = first
    assert "± 0.00" not in shuffled.ours
    # With one object of each kind the fine labels are the coarse ones, so they share everything.
    assert fine.value > 0.999
    assert symbol.value < 0.95
