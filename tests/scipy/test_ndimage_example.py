"""The segmentation example, run as a script."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

image = pytest.importorskip("matplotlib.image")
pytest.importorskip("scipy")

SEGMENT = str(Path(__file__).parents[2] / "examples" / "segment.py")


@pytest.fixture
def segment(tmp_path, monkeypatch, capsys):
    """Runs the script, and returns what it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", [SEGMENT, *arguments])
        runpy.run_path(SEGMENT, run_name="__main__")
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.slow
def test_it_finds_two_squares_and_fills_a_hole(segment):
    pixels = np.zeros((9, 14))
    pixels[1:6, 1:6] = pixels[4:8, 8:12] = 1
    pixels[3, 3] = pixels[1, 10] = 0.1
    image.imsave("squares.png", pixels, cmap="gray")
    printed = segment("squares.png", "--size", "7")
    assert "objects: 2\nareas:   16 to 25 pixels" in printed
    red, green, blue = np.moveaxis(image.imread("segment.png")[..., :3], -1, 0)
    assert 0.25 < np.mean((red != green) | (green != blue)) < 0.4


def test_bad_files_and_options(segment):
    Path("text.png").write_text("1 2 3")
    for name in ("missing.png", "text.png"):
        with pytest.raises(SystemExit, match=name):
            segment(name)
    with pytest.raises(SystemExit, match="2"):
        segment("--size", "0")
