"""Pictures of the arm, drawn from its collision meshes. They need no OpenGL, so they work on any server."""

from collections.abc import Callable

import mujoco
import numpy as np
from PIL import Image, ImageDraw

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.mujoco import describe_scene
from ur10_reach_env.scene.scene import Scene

WIDTH, HEIGHT = 480, 360
OVERSAMPLING = 2
FOCAL_LENGTH = 1.5 * WIDTH * OVERSAMPLING
EYE, CENTRE = np.array([3.4, -3.2, 2.2]), np.array([0, 0, 0.3])
WIDE_EYE, WIDE_CENTRE = np.array([4.2, -6.4, 2.2]), np.array([1.1, 0, 0.15])
LIGHT = np.array([0.6, -0.3, 0.74])
TARGET_RADIUS, BALL_RADIUS = 0.04, 0.05
NEAREST_M = 0.1
SKY, GRID, TARGET, BALL = "#f4f6f8", "#ccd3da", "#e4402f", "#f59e1b"
STEEL, BLUE = (190, 196, 202), (110, 170, 215)


class Painter:
    def __init__(self, base_height: float, wide: bool = False) -> None:
        """A `wide` picture has room for a ball's flight."""
        self._eye, centre = (WIDE_EYE, WIDE_CENTRE) if wide else (EYE, CENTRE)
        self._ground = -base_height
        self._model = model = describe_scene(Scene.of(Cell(mounting_height=base_height))).compile()
        self._data = mujoco.MjData(model)
        self._links = []
        for geom in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_MESH):
            mesh = model.mesh(model.geom_dataid[geom])
            faces = model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
            self._links.append((geom, model.mesh_vert[mesh.vertadr[0] + faces]))
        colours = [STEEL if model.geom(geom).name.endswith("tube") else BLUE for geom, _ in self._links]
        self._colours = np.repeat(colours, [len(triangles) for _, triangles in self._links], axis=0)
        ahead = (centre - self._eye) / np.linalg.norm(centre - self._eye)
        right = np.cross(ahead, (0, 0, 1))
        right /= np.linalg.norm(right)
        self._camera = np.stack([right, np.cross(ahead, right), ahead], axis=1)
        self._background = self._paint_background()

    def paint(self, joints: Array, target: Array, ball: Array | None = None) -> Image.Image:
        self._data.qpos = joints
        mujoco.mj_kinematics(self._model, self._data)
        place, turn = self._data.geom_xpos, self._data.geom_xmat.reshape(-1, 3, 3)
        triangles = np.concatenate([corners @ turn[geom].T + place[geom] for geom, corners in self._links])
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        colours = (self._colours * (0.7 + 0.3 * normals @ LIGHT)[:, None]).astype(int).tolist()
        corners, depth = self._project(triangles)
        depth, outlines = depth.mean(axis=1), corners.reshape(-1, 6).tolist()
        facing = np.flatnonzero(np.vecdot(normals, self._eye - triangles[:, 0]) > 0)

        image = self._background.copy()
        draw = ImageDraw.Draw(image)
        shapes: list[tuple[float, Callable[..., None], tuple]] = [
            (depth[index], draw.polygon, (outlines[index], tuple(colours[index]))) for index in facing.tolist()
        ]
        for point, radius, colour in ((target, TARGET_RADIUS, TARGET), (ball, BALL_RADIUS, BALL)):
            if point is not None:
                (centre, foot), depths = self._project(np.array([point, (*point[:2], self._ground)]))
                if depths.min() > NEAREST_M:
                    draw.line([*centre, *foot], colour)
                    circle = (tuple(centre), radius * FOCAL_LENGTH / depths[0], colour)
                    shapes.append((depths[0] - radius, draw.circle, circle))
        for _, paint, arguments in sorted(shapes, key=lambda shape: -shape[0]):
            paint(*arguments)
        return image.reduce(OVERSAMPLING)

    def _paint_background(self) -> Image.Image:
        image = Image.new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING), SKY)
        draw = ImageDraw.Draw(image)
        for at in np.linspace(-1.5, 1.5, 7):
            for ends in ([(at, -1.5), (at, 1.5)], [(-1.5, at), (1.5, at)]):
                pixels, _ = self._project(np.column_stack([ends, [self._ground] * 2]))
                draw.line(pixels.ravel().tolist(), GRID, OVERSAMPLING)
        stand, _ = self._project(np.array([(0, 0, self._ground), (0, 0, 0)]))
        draw.line(stand.ravel().tolist(), "#6b7580", 18 * OVERSAMPLING)
        return image

    def _project(self, points: Array) -> tuple[Array, Array]:
        """Pixels and depths."""
        seen = (points - self._eye) @ self._camera
        centre = np.array([WIDTH, HEIGHT]) * OVERSAMPLING / 2
        return centre + FOCAL_LENGTH * seen[..., :2] / seen[..., 2:], seen[..., 2]
