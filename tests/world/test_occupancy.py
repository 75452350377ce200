"""Reading maps, against a plain statement of Nav2's rule."""

import json
from itertools import product

import numpy as np
import pytest
from PIL import Image

import pathgen

USUAL = {"resolution": 0.5, "origin": [0, 0, 0], "free_thresh": 0.196, "occupied_thresh": 0.65}


@pytest.fixture
def save(tmp_path):
    def save(name, pixels, **keys):
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
        (path := tmp_path / f"{name}.yaml").write_text(
            json.dumps(USUAL | keys | {"image": f"{name}.png"})
        )
        return path

    return save


def nav2_value(pixel, mode, negate, free_thresh, occupied_thresh):
    """What map_server publishes: 0 is free, 100 is occupied and -1 is unknown."""
    red, green, blue, alpha = pixel
    grey = round(0.299 * red + 0.587 * green + 0.114 * blue)
    if mode == "raw":
        return grey if grey <= 100 else -1
    if alpha < 255 or (grey == 205 and not negate):  # The second is pathgen's one exception.
        return -1
    shade = np.float32(grey) / np.float32(255)
    occupancy = shade if negate else np.float32(1) - shade
    if occupancy <= np.float32(free_thresh):
        return 0
    if occupancy >= np.float32(occupied_thresh):
        return 100
    share = (occupancy - free_thresh) / (occupied_thresh - free_thresh)
    return round(100 * share) if mode == "scale" else -1


@pytest.mark.parametrize("mode", ["trinary", "Scale", "RAW"])
@pytest.mark.parametrize("negate", [0, 1])
@pytest.mark.parametrize("limits", [(0.196, 0.65), (0.25, 0.65), (0.2, 0.6), (0, 1)])
def test_cells_are_those_of_nav2(save, mode, negate, limits):
    pixels = [(grey, grey, grey, alpha) for grey in range(256) for alpha in (0, 254, 255)]
    pixels += product(*[(0, 90, 200, 255)] * 3, [255])
    keys = {"negate": negate, "free_thresh": limits[0], "occupied_thresh": limits[1]}
    found = pathgen.Data(scans=save("a", np.uint8([pixels]), mode=mode, **keys)).map
    values = np.array([nav2_value(pixel, mode.lower(), **keys) for pixel in pixels])
    assert found.free[0].tolist() == (values == 0).tolist()
    assert found.occupied[0, values == 100].all() and not found.occupied[0, values == 0].any()


def test_sixteen_bits_are_read_as_eight(save):
    found = pathgen.Data(scans=save("a", np.uint16([[0, 205 * 257, 65535]]))).map
    assert (found.free.tolist(), found.occupied.tolist()) == ([[0, 0, 1]], [[1, 0, 0]])


@pytest.mark.parametrize("size", [0.125, 0.5, 0.75])
@pytest.mark.parametrize(("x", "y"), [(0, 0), (-0.25, 1.125), (3.5, -0.5)])
def test_a_mask_takes_every_cell_that_it_touches(save, size, x, y):
    mask = np.random.default_rng(0).choice(np.uint8([0, 205, 255]), (7, 9), p=[0.1, 0.1, 0.8])
    floor = save("floor", np.full((10, 12), 255, np.uint8))
    found = pathgen.Data(scans=[floor, save("mask", mask, resolution=size, origin=[x, y, 0])]).map
    corners = [(x + j * size, y + i * size) for i, j in np.argwhere(mask[::-1] != 255)]
    for row, column in np.ndindex(10, 12):
        touched = (-size < a - column / 2 < 0.5 and -size < b - row / 2 < 0.5 for a, b in corners)
        assert found.free[row, column] != any(touched)
    assert found.name == "floor"


def test_what_cannot_be_combined_is_refused(save):
    white = np.full((4, 4), 255, np.uint8)
    floor = save("floor", white)
    for other, problem in (
        (save("far", white, origin=[9, 0, 0]), "wholly off"),
        (save("black", np.uint8([[0, 255]]), resolution=2), "leaves nothing"),
        ("house.graphml", "both graphs and the map"),
    ):
        with pytest.raises(pathgen.PathgenError, match=problem):
            pathgen.sample(n=1, data=pathgen.Data(scans=[floor, other]))
