"""A few boxes and cylinders that enclose a mesh, and leave its hollows open.

A mesh starts as one box. The box that stands farthest off its mesh is cut along the walls of the hollow in it, and each
piece shrinks onto what it holds. Samples and voxels only choose the cuts: a piece is fitted to the triangles
themselves, so nothing thin is lost.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from trimesh import geometry, intersections, triangles, util

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.importing.solids import CORNERS, Mesh, Primitive, box_around, moved, primitive

MARGIN_M = 0.0002
"""Round each piece, so that it still encloses when its numbers are rounded."""
GAP_M = 0.0002
"""Between a cut and the surface that it follows."""
MAX_VOXELS, MAX_SAMPLES = 500_000, 500_000
SAMPLES_PER_VOXEL = 6
MOST_NEW_PIECES = 6
"""Of one split."""
WORTHWHILE = 0.9
"""A cylinder is taken where it has less than this share of the box's volume."""


class Piece(NamedTuple):
    solid: Primitive
    box: Array
    """Its lowest and its highest corner."""
    triangles: Array
    excess: float
    """How far from the mesh it reaches, in m."""
    hollow: Array
    """The point at which it does."""


def enclose(meshes: Sequence[Mesh], tolerance: float, most: int) -> list[tuple[list[Primitive], float]]:
    """For each mesh its primitives, and about how far they stand off it.

    They are split until that is within `tolerance`, or until there could be more than `most` in all.
    """
    enclosures = [_Enclosure(mesh, tolerance) for mesh in meshes]
    for _ in range(4 * most if meshes else 0):  # A split may only trim a piece.
        worst = max(enclosures, key=lambda each: each.excess)
        if worst.excess <= tolerance or sum(len(each.pieces) for each in enclosures) + MOST_NEW_PIECES > most:
            break
        worst.split()
    for each in enclosures:
        each.join(tolerance)
    return [(each.primitives(), each.excess) for each in enclosures]


class _Enclosure:
    def __init__(self, mesh: Mesh, tolerance: float) -> None:
        self._mesh, self._axes = mesh, _square_axes(mesh.triangles)
        self._triangles = moved(mesh.triangles, self._axes)
        box = _bounds(self._triangles.reshape(-1, 3))
        extents = np.maximum(box[1] - box[0], np.ptp(box, axis=0).max() / 100)
        self._pitch = max(tolerance / 2, float(np.cbrt(extents.prod() / MAX_VOXELS)))
        self._origin = box[0] - 2.5 * self._pitch
        self._samples = _samples(self._triangles, self._pitch)
        surface = np.zeros(self._voxel(box[1]) + 3, dtype=bool)
        surface[*self._voxel(self._samples).T] = True
        shell = ndimage.binary_dilation(surface)  # That closes what the samples missed.
        self._filled = ndimage.binary_fill_holes(shell)
        self._bulky = ndimage.maximum_filter(self._filled & ~shell, 7)
        self._distance = ndimage.distance_transform_edt(~surface, self._pitch).astype(np.float32) * ~self._filled
        self.pieces = list(self._fitted(box, self._triangles))

    @property
    def excess(self) -> float:
        return max(piece.excess for piece in self.pieces)

    def primitives(self) -> list[Primitive]:
        pose, frame = self._mesh.pose @ np.linalg.inv(self._axes), self._mesh.frame
        return [piece.solid._replace(pose=pose @ piece.solid.pose, frame=frame) for piece in self.pieces]

    def split(self) -> None:
        piece = self.pieces.pop(int(np.argmax([piece.excess for piece in self.pieces])))
        box, rest, empty = piece.box.copy(), piece.triangles, self._empty_box(piece)
        walls = [(side, axis) for side, axis in np.argwhere(empty != box).tolist()]
        if not walls:  # No surface passes through it, so it lies inside a part that is open somewhere.
            self.pieces.append(piece._replace(excess=0.0))
            return

        def beyond(wall: tuple[int, int]) -> Array:
            slab = box.copy()
            slab[1 - wall[0], wall[1]] = empty[wall]
            return slab

        # The fullest slab goes first, so that a table's top stays in one piece.
        for side, axis in sorted(walls, key=lambda wall: self._distance[self._window(beyond(wall))].mean()):
            outward = np.eye(3)[axis] * (2 * side - 1)
            self.pieces += self._fitted(beyond((side, axis)), _clipped(rest, outward, empty[side]))
            rest, box[side, axis] = _clipped(rest, -outward, empty[side]), empty[side, axis]
        self.pieces += self._fitted(box, rest)

    def join(self, tolerance: float) -> None:
        """Makes one of any two boxes that nearly fill the box round both. No split may follow."""
        waiting, self.pieces = sorted(self.pieces, key=lambda piece: -_volume(piece.box)), []
        for piece in waiting:
            for index, other in enumerate(self.pieces):
                both = _bounds(np.vstack([piece.box, other.box]))
                if other.solid.shape == "box" and _volume(both) < 1.02 * (_volume(piece.box) + _volume(other.box)):
                    joined = self._piece(box_around(self._mesh.name, both, MARGIN_M), both, other.triangles)
                    if joined.excess <= max(tolerance, other.excess):
                        self.pieces[index] = joined
                        break
            else:
                self.pieces.append(piece)

    def _fitted(self, region: Array, clipped: Array) -> Iterator[Piece]:
        """The mesh's solid within a region lies in the hull of its triangles there and of the corners inside it."""
        corners = np.where(CORNERS > 0, region[1], region[0])
        inside = [self._is_inside(corner) for corner in corners]
        if len(points := np.vstack([clipped.reshape(-1, 3), corners[inside]])):
            yield self._piece(_smallest_primitive(self._mesh.name, points), _bounds(points), clipped)

    def _piece(self, solid: Primitive, box: Array, clipped: Array) -> Piece:
        window = self._window(box)
        centres = np.clip(self._origin + (np.mgrid[window].reshape(3, -1).T + 0.5) * self._pitch, *box)
        distance = self._distance[window].ravel() * solid.contains(centres)
        return Piece(solid, box, clipped, float(distance.max()), centres[distance.argmax()])

    def _is_inside(self, point: Array) -> bool:
        """A bulky part may have cracks. A thin one must be closed, or a bin drawn as sheets would count as full."""
        voxel = tuple(self._voxel(point))
        return self._filled[voxel] and _winding(self._triangles, point) > (0.5 if self._bulky[voxel] else 0.99)

    def _empty_box(self, piece: Piece) -> Array:
        """A cube in the piece's hollow, grown along each axis until it meets the mesh or leaves the piece."""
        held = ((piece.box[0] <= self._samples) & (self._samples <= piece.box[1])).all(axis=1)
        points = np.vstack([self._samples[held], piece.triangles.reshape(-1, 3)])
        radius = 0.9 * np.abs(points - piece.hollow).max(axis=1).min(initial=piece.excess)
        grown = []
        for order in permutations(range(3)):
            box = piece.hollow + np.array([[-radius], [radius]])
            for axis in order:
                across = np.delete((box[0] <= points) & (points <= box[1]), axis, axis=1).all(axis=1)
                along, middle = points[across, axis], piece.hollow[axis]
                box[0, axis] = along[along < middle].max(initial=-np.inf) + GAP_M
                box[1, axis] = along[along >= middle].min(initial=np.inf) - GAP_M
            grown.append(np.clip(np.sort(box, axis=0), *piece.box))
        return max(grown, key=_volume)

    def _voxel(self, points: Array) -> np.ndarray:
        return ((points - self._origin) / self._pitch).astype(int)

    def _window(self, box: Array) -> tuple[slice, ...]:
        return tuple(slice(low, high + 1) for low, high in self._voxel(box).T)


def _bounds(points: Array) -> Array:
    return np.array([points.min(axis=0), points.max(axis=0)])


def _volume(box: Array) -> float:
    return float(np.prod(box[1] - box[0] + GAP_M))


def _square_axes(faces: Array) -> Array:
    """The transform into the frame that the boxes follow: the mesh's own, or that of its largest flat sides."""
    normals = triangles.cross(faces)
    areas = np.linalg.norm(normals, axis=1)
    units = normals / np.maximum(areas, 1e-30)[:, None]
    _, sides = np.unique(units.round(2), axis=0, return_inverse=True)
    weights = np.bincount(sides, areas)[sides] + areas  # The largest triangle of the largest side.
    x = units[weights.argmax()]
    if not (across := weights * (np.abs(units @ x) < 0.05) * (areas > 0)).any():
        return geometry.align_vectors(x, (0, 0, 1)) if x.any() else np.eye(4)
    z = np.cross(x, units[across.argmax()])
    turned = np.eye(4)
    turned[:3, :3] = util.unitize([x, np.cross(z, x), z])
    # The sum is least where the sides are square to the axes.
    return turned if np.abs(moved(normals, turned)).sum() < 0.995 * np.abs(normals).sum() else np.eye(4)


def _smallest_primitive(name: str, points: Array) -> Primitive:
    box = box_around(name, points, MARGIN_M)
    best, least = box, WORTHWHILE * box.size.prod()
    for turn in range(3):
        pose = box.pose.copy()
        pose[:3, :3] = np.roll(np.eye(3), turn, axis=1)
        x, y, z = ((points - pose[:3, 3]) @ pose[:3, :3]).T
        radius, length = np.hypot(x, y).max() + MARGIN_M, 2 * (np.abs(z).max() + MARGIN_M)
        cylinder = primitive(name, "cylinder", (radius, length), pose)
        if (volume := np.pi * 2 * cylinder.half_size.prod()) < least:
            best, least = cylinder, volume
    return best


def _samples(faces: Array, pitch: float) -> Array:
    """Points on the surface, several to a voxel, and along slivers too."""
    lengths = np.ptp(faces, axis=1).max(axis=1)
    weights = SAMPLES_PER_VOXEL * (triangles.area(faces) / pitch**2 + lengths / pitch / 3) + 1e-9
    rng, count = np.random.default_rng(0), min(int(weights.sum()) + 1, MAX_SAMPLES)
    chosen = faces[rng.choice(len(faces), count, p=weights / weights.sum())]
    return triangles.barycentric_to_points(chosen, rng.dirichlet(np.ones(3), count))


def _clipped(faces: Array, normal: Array, origin: Array) -> Array:
    """What lies on the side of a plane to which its normal points."""
    indices = np.arange(3 * len(faces)).reshape(-1, 3)
    vertices, indices, _ = intersections.slice_faces_plane(faces.reshape(-1, 3), indices, normal, origin)
    return vertices[indices].reshape(-1, 3, 3)


def _winding(faces: Array, point: Array) -> float:
    """How often the surface goes round a point: its solid angle by Van Oosterom and Strackee, over 4π."""
    a, b, c = rays = (faces - point).swapaxes(0, 1)
    la, lb, lc = np.sqrt(np.vecdot(rays, rays))
    below = la * lb * lc + np.vecdot(a, b) * lc + np.vecdot(b, c) * la + np.vecdot(c, a) * lb
    return abs(np.arctan2(np.vecdot(a, np.cross(b, c)), below).sum()) / (2 * np.pi)
