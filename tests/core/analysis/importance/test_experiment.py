from core.families.hmax.config import NetworkConfig
from core.reproduce.sharing import sharing_experiment
from explorer import bundled


def test_the_experiment_follows_from_its_seed():
    cutouts = bundled.cutouts()
    objects = {"chair": [cutouts["chair"].path], "dalmatian": [cutouts["dalmatian"].path]}
    small = {"repeats": 3, "kernels": 20, "shuffles": 2, "config": NetworkConfig(image_size=64)}
    first, again = (sharing_experiment(objects, 1, **small) for _ in range(2))
    assert first["symbol"].shuffled == again["symbol"].shuffled
    assert len(set(first["symbol"].shuffled)) == 2
    # With one object of each kind the fine labels are the coarse ones, so they share everything.
    assert first["fine"].sharing.rank_correlation > 0.999
    assert first["symbol"].sharing.rank_correlation < 0.95
