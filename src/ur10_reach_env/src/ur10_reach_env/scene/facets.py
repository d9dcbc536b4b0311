"""Solids as flat faces, for the painter. A face is four corners, counter-clockwise from outside."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.robots.poses import along
from ur10_reach_env.robots.shapes import Mesh, Rod
from ur10_reach_env.scene import looks
from ur10_reach_env.scene.scene import Body, Scene

SIDES = 20
TILE_M, MOST_TILES = 0.008, 8
# Which corners of a box are high along each axis, face by face.
BOX_FACES = np.array(
    [
        np.roll([(side, 0, 0), (side, 1, 0), (side, 1, 1), (side, 0, 1)][:: 2 * side - 1], axis, axis=1)
        for axis in range(3)
        for side in (0, 1)
    ]
)


class Facets(NamedTuple):
    corners: Array
    """(n, 4, 3)."""
    normals: Array
    """(n, 3)."""
    colours: Array
    """Red, green and blue from 0 to 1, (n, 3)."""

    @classmethod
    def of(cls, corners: Array, colour: looks.Colour) -> "Facets":
        normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        return cls(corners, normals, np.tile(colour[:3], (len(corners), 1)))

    @classmethod
    def joined(cls, parts: list["Facets"]) -> "Facets":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def moved(self, pose: Array) -> "Facets":
        turn = pose[:3, :3].T
        corners = (self.corners.reshape(-1, 3) @ turn + pose[:3, 3]).reshape(-1, 4, 3)
        return Facets(corners, self.normals @ turn, self.colours)


def box_faces(corners: Array) -> Array:
    """Of the box between a lowest and a highest corner, (6, 4, 3)."""
    return np.where(BOX_FACES, corners[1], corners[0])


def body_faces(body: Body) -> Array:
    """(n, 4, 3)."""
    if body.shape == "box":
        return box_faces(np.array([-body.half_size, body.half_size])) @ body.pose[:3, :3].T + body.position
    radius, _, half_length = body.half_size
    ends = body.pose[:3, 3] + np.outer((-1, 1), body.pose[:3, 2]) * half_length * (body.shape == "cylinder")
    return _rod_faces(Rod("cylinder" if body.shape == "cylinder" else "capsule", ends, radius), in_rings=False)


def tiled_facets(body: Body) -> Facets:
    """With its faces cut into tiles, which sort rightly by their depth also where two bodies touch."""
    tiles = []
    for a, b, c, d in body_faces(body):
        counts = np.clip(np.linalg.norm([b - a, d - a], axis=1) // TILE_M, 1, MOST_TILES).astype(int)
        u, v = np.linspace(0, 1, counts[0] + 1)[:, None], np.linspace(0, 1, counts[1] + 1)[:, None, None]
        tiles.append(_quads((1 - v) * (a + u * (b - a)) + v * (d + u * (c - d))))
    return Facets.of(np.concatenate(tiles), body.colour)


def link_facets(scene: Scene) -> list[Facets]:
    """Of the base and the six links, each in its frame. The last has the tool, but no cup's wall or moving finger."""
    links = []
    for joints, shapes in enumerate(scene.robot.shapes):
        rods, parts = [], []
        if joints == 6:
            rods += [(looks.cup_bottom(scene) if scene.cup else scene.tool_rod, looks.TOOL)] if scene.tool_rod else []
            parts += [_tool_facets(body, scene) for body in looks.rigid_tool_bodies(scene)]
        for piece, shape in enumerate(shapes):
            if isinstance(shape, Mesh):
                parts += _mesh_facets(shape)
            else:
                rods += looks.painted(shape, joints, piece)
        for rod, colour in rods:
            faces = _rod_faces(rod)
            # Faces are painted from back to front, so one that is buried in another solid could come out on top.
            buried = np.any([_inside(other, faces).all(axis=1) for other, _ in rods], axis=0)
            parts.append(Facets.of(faces[~buried], colour))
        links.append(Facets.joined(parts))
    return links


def cup_wall(scene: Scene) -> Facets:
    """In `tool0`."""
    assert scene.tool_rod
    wall = Facets.of(_rod_faces(scene.tool_rod), looks.CUP)
    return Facets(*(column[np.abs(wall.normals[:, 2]) < 0.5] for column in wall))


def _tool_facets(body: Body, scene: Scene) -> Facets:
    """Where things touch, the tool is seen from near by."""
    body = replace(body, colour=looks.TOOL)
    return tiled_facets(body) if scene.touches else Facets.of(body_faces(body), body.colour)


def _mesh_facets(mesh: Mesh) -> list[Facets]:
    return [
        Facets.of(triangles[:, (0, 1, 2, 2)], looks.STEEL if piece == 1 else looks.BLUE).moved(mesh.pose)
        for piece, triangles in enumerate(mesh.pieces())
    ]


def _rod_faces(rod: Rod, in_rings: bool = True) -> Array:
    """Its outline, turned about its axis. Short faces `in_rings` sort better by their depth."""
    half, radius = rod.length / 2, rod.radius
    if rod.kind == "capsule":
        angles = np.linspace(0, np.pi / 2, 5)[:-1]
        end = np.column_stack([radius * np.sin(angles), half + radius * np.cos(angles)])
    else:
        end = np.array([(0, half), (0.6 * radius, half)])
    side = [(radius, z) for z in np.linspace(-half, half, 2 + in_rings * int(2 * rod.length / radius))]
    out, z = np.vstack([end * (1, -1), side, end[::-1]]).T[..., None]
    around = np.linspace(0, 2 * np.pi, SIDES + 1)
    pose = along(rod.ends)
    grid = np.stack(np.broadcast_arrays(out * np.cos(around), out * np.sin(around), z), axis=-1)
    return _quads(grid @ pose[:3, :3].T + pose[:3, 3])


def _quads(grid: Array) -> Array:
    """The faces between (rows, columns, 3) points."""
    return np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2).reshape(-1, 4, 3)


def _inside(rod: Rod, points: Array) -> NDArray[np.bool_]:
    pose = along(rod.ends)
    local = (points - pose[:3, 3]) @ pose[:3, :3]
    out, beyond = np.hypot(local[..., 0], local[..., 1]), np.abs(local[..., 2]) - rod.length / 2
    if rod.kind == "capsule":
        return np.hypot(out, np.maximum(beyond, 0)) < rod.radius - 1e-6
    return np.maximum(out - rod.radius, beyond) < -1e-6
