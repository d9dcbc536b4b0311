"""Pictures of the arm, drawn from its collision meshes. They need no OpenGL, so they work on any server."""

import mujoco
import numpy as np
from PIL import Image, ImageDraw

from ur10_reach_env.arms.mujoco_model import describe_scene
from ur10_reach_env.robot import Array

WIDTH, HEIGHT = 480, 360
OVERSAMPLING = 2
FOCAL_LENGTH = 1.5 * WIDTH * OVERSAMPLING
EYE, CENTRE = np.array([3.4, -3.2, 2.2]), np.array([0, 0, 0.3])
LIGHT = np.array([0.6, -0.3, 0.74])
TARGET_RADIUS = 0.04
SKY, GRID, TARGET = "#f4f6f8", "#ccd3da", "#e4402f"
STEEL, BLUE = (190, 196, 202), (110, 170, 215)


class Painter:
    def __init__(self, base_height: float) -> None:
        self._ground = -base_height
        self._model = model = describe_scene(base_height).compile()
        self._data = mujoco.MjData(model)
        self._links = []
        for geom in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_MESH):
            mesh = model.mesh(model.geom_dataid[geom])
            faces = model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
            self._links.append((geom, model.mesh_vert[mesh.vertadr[0] + faces]))
        colours = [STEEL, BLUE, STEEL, STEEL, BLUE, BLUE, STEEL]
        self._colours = np.repeat(colours, [len(triangles) for _, triangles in self._links], axis=0)
        ahead = (CENTRE - EYE) / np.linalg.norm(CENTRE - EYE)
        right = np.cross(ahead, (0, 0, 1))
        right /= np.linalg.norm(right)
        self._camera = np.stack([right, np.cross(ahead, right), ahead], axis=1)
        self._background = self._paint_background()

    def paint(self, joints: Array, target: Array) -> Image.Image:
        self._data.qpos = joints
        mujoco.mj_kinematics(self._model, self._data)
        place, turn = self._data.geom_xpos, self._data.geom_xmat.reshape(-1, 3, 3)
        triangles = np.concatenate([corners @ turn[geom].T + place[geom] for geom, corners in self._links])
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        colours = (self._colours * (0.7 + 0.3 * normals @ LIGHT)[:, None]).astype(int).tolist()
        corners, depth = self._project(triangles)
        depth, outlines = depth.mean(axis=1), corners.reshape(-1, 6).tolist()
        facing = np.flatnonzero(np.vecdot(normals, EYE - triangles[:, 0]) > 0)
        far_to_near = facing[np.argsort(-depth[facing])]

        image = self._background.copy()
        draw = ImageDraw.Draw(image)
        (centre, foot), (target_depth, _) = self._project(np.array([target, (*target[:2], self._ground)]))
        draw.line([*centre, *foot], TARGET)
        behind = np.count_nonzero(depth[facing] > target_depth - TARGET_RADIUS)
        for index in far_to_near[:behind].tolist():
            draw.polygon(outlines[index], tuple(colours[index]))
        draw.circle(tuple(centre), TARGET_RADIUS * FOCAL_LENGTH / target_depth, TARGET)
        for index in far_to_near[behind:].tolist():
            draw.polygon(outlines[index], tuple(colours[index]))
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
        seen = (points - EYE) @ self._camera
        centre = np.array([WIDTH, HEIGHT]) * OVERSAMPLING / 2
        return centre + FOCAL_LENGTH * seen[..., :2] / seen[..., 2:], seen[..., 2]
