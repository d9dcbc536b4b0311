"""Pictures of a scene, drawn from its collision shapes. They need no OpenGL, so they work on any server."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ur10_reach_env.robots.geometry import yawed
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.facets import Facets, body_faces, box_faces, cup_wall, link_facets, tiled_facets
from ur10_reach_env.scene.looks import CUP
from ur10_reach_env.scene.markers import fingers, placed
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.solids import Solids

SIZE = (480, 360)
OVERSAMPLING = 2
EYE, CENTRE = np.array([1.45, -2.55, 1.3]), np.array([0, 0, 0.3])
"""In lengths of the arm."""
WIDE_EYE, WIDE_CENTRE = np.array([4.2, -6.4, 2.2]), np.array([1.1, 0, 0.15])
"""In m."""
CUP_EYE, CUP_CENTRE = np.array([1.9, -2.5, 0.9]), np.array([0.5, 0, 0])
"""In lengths of the arm. A cup works below the base too, and is seen from the front."""
CLOSE_EYE = np.array([2.3, -1, 1.6])
"""In lengths of the arm, from the middle of a close-up that lies along x. It looks back at the arm, from above."""
CLOSE_MARGIN_M, CLOSE_GRID_M = 0.07, 0.1
CLOSEST_M = 0.2
"""A close-up shows at least this much to each side of its middle."""
ROOM = 1.1
"""The floor and the obstacles are drawn up to this many lengths of the arm from the base."""
LIGHT = np.array([0.45, -0.55, 0.7])
NEAREST_M = 0.1
SKY, GRID, SHADOW, STAND = "#f4f6f8", "#ccd3da", "#dfe3e8", "#6b7580"
BODY_SHADOW = "#b9c0c9"
AXES = ("#e4402f", "#2ea44f", "#2f6fe4")
BOX_OPACITY = 0.25
HALF_CIRCLE = np.linspace(-np.pi / 2, np.pi / 2, 7)

Stroke = tuple[float, Callable[..., None], tuple[Any, ...]]
"""Its depth, and the call that paints it."""


class Painter:
    """It works in the mounting's level frame, so that the room stands upright."""

    def __init__(
        self, scene: Scene, wide: bool = False, size: tuple[int, int] = SIZE, close_up: Array | None = None
    ) -> None:
        """A `wide` picture has room for a ball's flight. `size` is the width and the height in pixels.

        With (n, 3) points as `close_up`, it zooms in on those.
        """
        self._scene, self._floor = scene, -scene.mounting_height
        self._to_level = scene.mounting.level.T
        self._length = float(scene.robot.reach + scene.robot.lengths[0] + np.linalg.norm(scene.tool_offset) / 2)
        self._eye: Array
        near = np.array((CUP_EYE, CUP_CENTRE) if scene.cup else (EYE, CENTRE)) * self._length
        near[:, 2] -= CENTRE[2] * self._length * (1 - scene.mounting.up[2])  # A hanging arm works below its base.
        self._eye, centre = (WIDE_EYE, WIDE_CENTRE) if wide else near
        if close_up is not None:
            close_up = close_up @ self._to_level[:3, :3].T
            centre = (close_up.min(axis=0) + close_up.max(axis=0)) / 2
            self._eye = centre + yawed(np.arctan2(centre[1:2], centre[:1]))[0] @ CLOSE_EYE * self._length
        ahead = (centre - self._eye) / np.linalg.norm(centre - self._eye)
        right = np.cross(ahead, (0, 0, 1))
        right /= np.linalg.norm(right)
        self._camera = np.stack([right, np.cross(ahead, right), ahead], axis=1)
        self._pixels = np.array(size) * OVERSAMPLING
        self._focal_length = min(1.5 * self._pixels[0], 2 * self._pixels[1])
        self._line = max(1, round(self._focal_length / 720))
        if close_up is not None:
            seen = (close_up - self._eye) @ self._camera
            aside = np.maximum(np.abs(seen[:, :2]) + CLOSE_MARGIN_M, CLOSEST_M)
            self._focal_length = (self._pixels / 2 * seen[:, 2:] / aside).min()
        self._base, *self._links = link_facets(scene)
        self._cup = cup_wall(scene) if scene.cup else None
        room = np.array([(-ROOM, -ROOM, self._floor / self._length), (ROOM, ROOM, ROOM)]) * self._length
        obstacles = [body.moved(self._to_level) for body in scene.obstacles]
        self._spheres = [body for body in obstacles if body.shape == "sphere"]
        self._furniture = [cut for body in obstacles if body.shape != "sphere" and (cut := _within(room, body))]
        self._solids = Solids.of(self._furniture)
        self._background = self._paint_background(7 if close_up is None else round(2 * room[1, 0] / CLOSE_GRID_M) + 1)

    def paint(
        self,
        joints: Array,
        target: Array | None = None,
        bodies: Mapping[str, Array] | None = None,
        target_rotation: Array | None = None,
        solids: Sequence[Body] | None = None,
        gripper_width: float | None = None,
    ) -> Image.Image:
        """`bodies` places the scene's markers. A `target_rotation`, (3, 3), is drawn as three axes at the target.

        `solids` are drawn in place of the scene's free bodies, and the fingers are `gripper_width` apart.
        """
        frames = self._to_level @ self._scene.robot.kinematics.frames(np.array([joints], dtype=float))[:, 0]
        image = self._background.copy()
        draw = ImageDraw.Draw(image)
        if solids is None:
            solids = [
                each for body in self._scene.objects for each in placed(body, body.pose[:3, 3], body.pose[:3, :3])
            ]
        solids = [body.moved(self._to_level) for body in solids]
        solids = [body for body in solids if self._is_in_sight(body)]
        self._paint_shadow(image, frames)
        self._paint_footprints(draw, solids)
        self._paint_furniture(image)
        facets = [self._base.moved(self._to_level), *map(Facets.moved, self._links, frames)]
        places = {**({} if target is None else {"target": target}), **(bodies or {})}
        markers = [
            replace(body, position=places.get(name, body.position)) for name, body in self._scene.markers.items()
        ]
        strokes: list[Stroke] = []
        for body in (*self._spheres, *(marker.moved(self._to_level) for marker in markers)):
            position = np.array(body.position)
            if not self._is_in_sight(body):
                continue
            if body.shape != "sphere":
                facets.append(Facets.of(body_faces(body), body.colour))
            elif body.name == "target" and body.kind != "fixed" and target_rotation is not None:
                strokes += self._axes(draw, position, self._to_level[:3, :3] @ target_rotation)
            else:
                strokes += self._sphere(draw, body, position)
            if body.kind != "fixed" and self._depth(foot := np.array([*position[:2], self._floor])) > NEAREST_M:
                draw.line(self._project(np.array([position, foot])).ravel().tolist(), _rgb(body.colour[:3]))
        blend = ImageDraw.Draw(image, "RGBA")
        for body in (*solids, *fingers(self._scene, frames[5], gripper_width)):
            if body.colour[3] < 1:
                strokes += self._ghost(blend, body)
            elif body.shape == "sphere":
                strokes += self._sphere(draw, body, np.array(body.position))
            else:
                facets.append(tiled_facets(body))
        strokes += self._faces(draw, Facets.joined(facets))
        if self._cup:
            strokes += self._glass(blend, self._cup.moved(frames[5]), CUP[3])
        for _, paint, arguments in sorted(strokes, key=lambda stroke: -stroke[0]):
            paint(*arguments)
        return image.reduce(OVERSAMPLING)

    def _is_in_sight(self, body: Body) -> bool:
        position = np.array(body.position)
        return bool(self._depth(position) > NEAREST_M + body.half_size.max() and position[2] > self._floor - 1)

    def _faces(self, draw: ImageDraw.ImageDraw, facets: Facets) -> list[Stroke]:
        facing = np.vecdot(facets.normals, self._eye - facets.corners[:, 0]) > 0
        corners, normals, colours = (column[facing] for column in facets)
        centres = corners.mean(axis=1)
        colours = colours * (0.72 + 0.36 * normals @ LIGHT)[:, None]
        # The obstacles are painted first, so they hide nothing. They only tint what lies behind them.
        for body, behind in zip(self._furniture, self._solids.crossed(self._eye[None], centres), strict=True):
            colours[behind] += BOX_OPACITY * (body.colour[:3] - colours[behind])
        outlines = self._project(corners.reshape(-1, 3)).reshape(-1, 8).tolist()
        inks = (np.clip(colours * 255, 0, 255).astype(int) @ (1, 1 << 8, 1 << 16)).tolist()
        faces = zip(self._depth(centres).tolist(), outlines, inks, strict=True)
        return [(depth, draw.polygon, (outline, ink)) for depth, outline, ink in faces]

    def _glass(self, draw: ImageDraw.ImageDraw, facets: Facets, opacity: float) -> Iterator[Stroke]:
        """Both sides, so that a ball shows in a cup."""
        for corners, normal, colour in zip(*facets, strict=True):
            ink = _rgb([*colour * (0.8 + 0.3 * normal @ LIGHT), opacity])
            yield float(self._depth(corners).mean()), draw.polygon, (self._project(corners).ravel().tolist(), ink)

    def _ghost(self, draw: ImageDraw.ImageDraw, body: Body) -> Iterator[Stroke]:
        """Its glass lies behind whatever is in it, and a box's near edges before that."""
        facets = Facets.of(body_faces(body), body.colour)
        farthest = float(self._depth(facets.corners).max())
        yield from ((farthest, paint, arguments) for _, paint, arguments in self._glass(draw, facets, body.colour[3]))
        for face, normal, colour in zip(*facets, strict=True):
            if body.shape == "box" and normal @ (self._eye - face[0]) > 0:
                for ends in np.stack([face, np.roll(face, 1, axis=0)], axis=1):
                    line = self._project(ends).ravel().tolist()
                    yield float(self._depth(ends).min()), draw.line, (line, _rgb(colour), self._line)

    def _sphere(self, draw: ImageDraw.ImageDraw, body: Body, position: Array) -> Iterator[Stroke]:
        """Discs that get smaller and brighter toward the light."""
        depth, radius = float(self._depth(position)), float(body.half_size[0])
        pixels = max(radius * self._focal_length / depth, 4 * self._line)
        for share in np.linspace(0, 0.8, 6):
            centre = self._project(position) + share * pixels * np.array([-0.3, -0.5])
            colour = np.array(body.colour[:3]) * (0.85 + share / 4) + share**2 / 3
            yield depth - radius, draw.circle, (tuple(centre), pixels * (1 - share), _rgb(colour))

    def _axes(self, draw: ImageDraw.ImageDraw, position: Array, rotation: Array) -> Iterator[Stroke]:
        for axis, colour in zip(rotation.T, AXES, strict=True):
            ends = np.array([position, position + 0.11 * self._length * axis])
            line = self._project(ends).ravel().tolist()
            yield float(self._depth(ends).min()) - self._scene.tool_radius, draw.line, (line, colour, 2 * self._line)

    def _paint_shadow(self, image: Image.Image, frames: Array) -> None:
        """Straight below the arm, which tells the eye how far away it is."""
        capsules, draw = self._scene.robot.capsules, ImageDraw.Draw(image)
        ends = capsules.ends @ frames[capsules.link, :2, :3].mT + frames[capsules.link, None, :2, 3]
        dx, dy = (ends[:, 0] - ends[:, 1]).T
        angles = np.arctan2(dy, dx)[:, None, None] + np.array([HALF_CIRCLE, HALF_CIRCLE + np.pi])
        rims = 0.8 * capsules.radius[:, None, None, None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        outlines = np.insert(ends[:, :, None] + rims, 2, self._floor, axis=-1)
        for outline in self._project(outlines).reshape(len(ends), -1).tolist():
            draw.polygon(outline, SHADOW)

    def _paint_footprints(self, draw: ImageDraw.ImageDraw, solids: Sequence[Body]) -> None:
        """A shadow straight below each, and a plumb line below one of glass."""
        for body in solids:
            if body.colour[3] < 1:
                ends = np.array([body.position, (*body.position[:2], self._floor)])
                draw.line(self._project(ends).ravel().tolist(), _rgb(body.colour[:3]))
            else:
                flat = np.insert(body_faces(body)[..., :2], 2, self._floor, axis=-1)
                for outline in self._project(flat).reshape(-1, 8).tolist():
                    draw.polygon(outline, BODY_SHADOW)

    def _paint_background(self, lines: int) -> Image.Image:
        image = Image.new("RGB", tuple(self._pixels.tolist()), SKY)
        draw, edge = ImageDraw.Draw(image), ROOM * self._length
        for at in np.linspace(-edge, edge, lines):
            for ends in ([(at, -edge), (at, edge)], [(-edge, at), (edge, at)]):
                draw.line(self._project(np.column_stack([ends, [self._floor] * 2])).ravel().tolist(), GRID, self._line)
        return image

    def _paint_furniture(self, image: Image.Image) -> None:
        """What stands on the floor: the robot's stand, and the boxes and cylinders as glass."""
        draw = ImageDraw.Draw(image, "RGBA")
        if self._floor and self._scene.mounting.upright:
            width = round(0.09 * self._length * self._focal_length / self._depth(np.zeros(3)))
            draw.line(self._project(np.array([(0, 0, self._floor), (0, 0, 0)])).ravel().tolist(), STAND, width)
        for body in self._furniture:
            is_box = body.shape == "box"
            for face, normal, colour in zip(*Facets.of(body_faces(body), body.colour), strict=True):
                if normal @ (self._eye - face[0]) > 0 and self._depth(face).min() > NEAREST_M:
                    outline = self._project(face[[0, 1, 2, 3, 0]]).ravel().tolist()
                    # A cylinder has no edges to draw, so it is less clear.
                    draw.polygon(outline, _rgb([*colour * (0.6 + 0.4 * normal @ LIGHT), BOX_OPACITY * (2 - is_box)]))
                    if is_box:
                        draw.line(outline, _rgb([*colour * 0.8, 0.8]), self._line)

    def _depth(self, points: Array) -> Array:
        return (points - self._eye) @ self._camera[:, 2]

    def _project(self, points: Array) -> Array:
        seen = (points - self._eye) @ self._camera
        return self._pixels / 2 + self._focal_length * seen[..., :2] / seen[..., 2:]


def _within(room: Array, body: Body) -> Body | None:
    """A box or a cylinder, cut along its own axes to about what lies between the room's (2, 3) corners."""
    local = (box_faces(room).reshape(-1, 3) - body.position) @ body.pose[:3, :3]
    low, high = np.clip([-body.half_size, body.half_size], local.min(axis=0), local.max(axis=0))
    if (low >= high).any():
        return None
    if body.shape == "box":
        return replace(body, size=high - low, position=body.pose[:3] @ [*(low + high) / 2, 1])
    middle = body.pose[:3] @ [0, 0, (low[2] + high[2]) / 2, 1]
    return replace(body, size=(body.half_size[0], high[2] - low[2]), position=middle)


def _rgb(shares: Any) -> tuple[int, ...]:
    return tuple(np.clip(np.multiply(shares, 255), 0, 255).astype(int).tolist())
