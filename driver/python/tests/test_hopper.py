"""Clusters, cooperative launches, tensor maps, textures and surfaces."""

from pathlib import Path

import numpy as np
import pytest

import kpipe

FOLDER = Path(__file__).parents[3] / "testdata/gpu-check"


@pytest.fixture(scope="module")
def module() -> kpipe.Module:
    files = "blocks-together/blocks_together.cu", "views/views.cu"
    return kpipe.compile("".join((FOLDER / file).read_text() for file in files), language="cuda", arch="sm_90")


def test_blocks_form_clusters(module: kpipe.Module) -> None:
    out = np.zeros(4, np.int32)
    module["ranks"].launch(out, grid=4, block=1, cluster=2, device="sim")
    assert out.tolist() == [0, 1, 0, 1]
    with pytest.raises(kpipe.LaunchError, match="no multiple"):
        module["ranks"].launch(out, grid=4, block=1, cluster=3, device="sim")


def test_the_blocks_of_a_cooperative_launch_wait_for_each_other(module: kpipe.Module) -> None:
    x = np.zeros(2, np.int32)
    module["handover"].launch(x, grid=2, block=1, cooperative=True, device="sim")
    assert x.tolist() == [7, 7]


def test_a_texture_is_filtered_and_a_surface_written(module: kpipe.Module) -> None:
    source, target = np.array([[1, 2], [3, 5]], np.float32), np.zeros((1, 2), np.float32)
    module["blend"].launch(kpipe.Texture(source, filter="linear"), kpipe.Surface(target), grid=1, block=1, device="sim")
    assert target.tolist() == [[0, 4]]


def test_a_tensor_map_places_a_tile(module: kpipe.Module) -> None:
    matrix = np.zeros((3, 8), np.int32)
    module["store_tile"].launch(kpipe.TensorMap(matrix, tile=(2, 4)), grid=1, block=1, device="sim")
    assert matrix[1:, 4:].tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]] and matrix.sum() == 36
    with pytest.raises(kpipe.LaunchError, match="multiple of 16"):
        module["store_tile"].launch(kpipe.TensorMap(matrix, tile=(2, 3)), grid=1, block=1, device="sim")
