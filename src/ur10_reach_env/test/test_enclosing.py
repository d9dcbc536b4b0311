"""The primitives round a mesh hold all of it, and leave its hollows open."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from ur10_reach_env.robots.poses import to_transform
from ur10_reach_env.scene.importing.enclosing import enclose
from ur10_reach_env.scene.importing.entries import entries
from ur10_reach_env.scene.importing.solids import Mesh, moved, primitive


def boxes(*corners):
    return np.vstack([trimesh.creation.box(bounds=np.reshape(each, (2, 3))).triangles for each in corners])


TABLE = boxes(
    [0, 0, 0.7, 1.2, 0.8, 0.74], *([x, y, 0, x + 0.05, y + 0.05, 0.7] for x in (0.05, 1.1) for y in (0, 0.75))
)
BIN = boxes(
    [0, 0, 0, 0.6, 0.4, 0.005],
    *([x, 0, 0, x + 0.005, 0.4, 0.3] for x in (0, 0.595)),
    *([0, y, 0, 0.6, y + 0.005, 0.3] for y in (0, 0.395)),
)
SHELF = boxes(
    [0, 0.38, 0, 0.8, 0.4, 1.22],
    *([x, 0, 0, x + 0.02, 0.4, 1.22] for x in (0, 0.78)),
    *([0, 0, z, 0.8, 0.4, z + 0.02] for z in (0, 0.4, 0.8, 1.2)),
)
CUBE = boxes([0, 0, 0, 0.4, 0.4, 0.4])
SHEET_BIN = CUBE[CUBE[..., 2].min(axis=1) < 0.4]


def written(triangles, tolerance=0.02, most=64, pose=(0,) * 6):
    """The primitives as a cell file has them, rounded."""
    ((pieces, _),) = enclose([Mesh("thing", triangles, to_transform(pose))], tolerance, most)
    return [
        primitive("", each["shape"], each["size"], to_transform([each["position"], each.get("rpy", (0, 0, 0))]))
        for each in entries(pieces)
    ]


def covered(pieces, points):
    return np.any([piece.contains(np.array(points, dtype=float)) for piece in pieces], axis=0)


def random_pose(rng):
    return [*rng.uniform(-0.3, 0.3, 3), *rng.uniform(-3, 3, 3) * rng.integers(2)]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from([1, 10, 24]))
def test_every_point_of_a_mesh_and_of_its_inside_is_enclosed(seed, parts, most):
    rng, triangles, points = np.random.default_rng(seed), [], []
    for _ in range(parts):
        make = rng.choice([trimesh.creation.box, trimesh.creation.icosahedron, lambda: trimesh.creation.cylinder(1, 1)])
        part = moved(make().triangles * rng.choice([0.001, 0.02, 0.15, 0.3], 3), to_transform(random_pose(rng)))
        surface = np.einsum("nk,fkx->fnx", rng.dirichlet([0.5] * 3, 20), part).reshape(-1, 3)
        inside = surface + rng.random((len(surface), 1)) * (rng.permutation(surface) - surface)  # Each part is convex.
        triangles.append(part)
        points += [part.reshape(-1, 3), surface, inside]
    pose = random_pose(rng)
    pieces = written(np.vstack(triangles), 0.03, most, pose)
    assert len(pieces) <= most
    assert covered(pieces, moved(np.vstack(points), to_transform(pose))).all()


@pytest.mark.parametrize("turn", [(0, 0, 0), (0.3, 0.2, 0.7)])
@pytest.mark.parametrize(
    ("triangles", "hollows", "most"),
    [
        (TABLE, [(0.6, 0.4, 0.68), (0.6, 0.02, 0.3), (0.07, 0.4, 0.3), (0.6, 0.4, 0.741)], 5),
        (BIN, [(0.3, 0.2, 0.02), (0.02, 0.02, 0.28)], 5),
        (SHEET_BIN, [(0.2, 0.2, 0.01), (0.01, 0.01, 0.01)], 5),
        (SHELF, [(0.4, 0.35, z) for z in (0.04, 0.6, 1.18)], 14),
    ],
    ids=["table", "bin", "bin of sheets", "shelf"],
)
def test_furniture_keeps_its_hollows_in_few_boxes(triangles, hollows, most, turn):
    pose = to_transform([0, 0, 0, *turn])
    pieces = written(moved(triangles, pose))
    assert len(pieces) <= most
    assert covered(pieces, moved(triangles, pose).mean(axis=1)).all()
    assert not covered(pieces, moved(np.array(hollows), pose)).any()


def test_a_solid_block_is_one_box_and_a_drum_one_cylinder():
    (block,), (drum,) = written(CUBE), written(trimesh.creation.cylinder(0.3, 0.8).triangles)
    assert (block.shape, drum.shape) == ("box", "cylinder")
    assert [*block.size, *drum.size] == pytest.approx([0.4, 0.4, 0.4, 0.3, 0.8], abs=0.001)


def test_a_flat_sheet_is_a_thin_box():
    (sheet,) = written(CUBE[CUBE[..., 2].max(axis=1) == 0])
    assert sorted(sheet.size) == pytest.approx([0.001, 0.4, 0.4], abs=0.001)


def test_with_too_few_pieces_it_tells_how_loose_they_are():
    ((pieces, excess),) = enclose([Mesh("bin", BIN, np.eye(4))], 0.02, 1)
    assert len(pieces) == 1
    assert excess == pytest.approx(0.195, abs=0.02)
