from explorer.widgets import file_grid
from explorer.widgets.file_grid import FileGrid
from explorer.widgets.tile_grid import Tile
from tests.drawn import write_folder
from tests.explorer.driving import settle, wait_until


def test_an_unexpected_error_costs_one_thumbnail(open_window, tmp_path, monkeypatch):
    bad, good = sorted(write_folder(tmp_path / "set", {"bars": 2}).glob("bars/*"))
    read = file_grid.open_picture
    monkeypatch.setattr(
        file_grid, "open_picture", lambda path, side: read(path, side) if path == good else 1 / 0
    )
    window = open_window()
    grid = FileGrid("Files", window.session.jobs, 100)
    grid.show_files([(Tile(None), [bad]), (Tile(None), [good])])
    grid.tile(0)
    wait_until(lambda: grid.tile(1).image is not None, seconds=20)
    assert grid.tile(1).image.any()
    assert not grid.tile(0).image.any()
    settle(window)
    assert [type(each) for each in window.crashes] == [ZeroDivisionError]
    window.crashes.clear()
