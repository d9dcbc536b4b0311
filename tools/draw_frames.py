"""Draws docs/frames.png and docs/workspaces.png from the robots' and the tasks' own numbers."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from PIL import Image

from ball_trajectory.area import CatchingArea
from ur10_reach_env import load_policy
from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.cell import Cell
from ur10_reach_env.scene.facets import Facets, box_faces, link_facets
from ur10_reach_env.scene.painter import AXES, LIGHT
from ur10_reach_env.scene.scene import Scene
from ur10_reach_env.scene.urdf import HALF_TURN

DOCS = Path(__file__).resolve().parents[1] / "docs"
INK, FLOOR, REGION, STAND = "#28313d", "#aab3bd", "#f6c878", (0.62, 0.67, 0.73, 1)
CELL = Cell(robot="ur5e", mounting_height=0.3, tool_offset=(0, 0, 0.2), tool_radius=0.03)
JOINTS = np.array([0, -1.35, 1.35, -1.57, -1.57, 0])
SIDE, ABOVE, SLANTED = (0, -1, 0), (0, -1e-6, 1), (0.5, -1, 0.4)
"""Where the eye is."""


class View:
    """A panel that shows `base_link` from one direction, without perspective."""

    def __init__(self, panel: Axes, eye: tuple[float, float, float]) -> None:
        self.panel, self._eye = panel, np.divide(eye, np.linalg.norm(eye))
        right = np.cross((0, 0, 1), self._eye)
        right = right / np.linalg.norm(right)
        self.basis = np.array([right, np.cross(self._eye, right)])
        panel.set_aspect("equal")
        panel.set_axis_off()

    def arm(self, scene: Scene, joints: Array) -> None:
        base, *links = link_facets(scene)
        frames = scene.robot.kinematics.frames(np.array([joints]))[:, 0]
        if scene.mounting_height:
            self._solid(Facets.of(box_faces(np.array([(-0.1, -0.1, -scene.mounting_height), (0.1, 0.1, 0)])), STAND))
        self._solid(Facets.joined([base, *(link.moved(frame) for link, frame in zip(links, frames, strict=True))]))

    def _solid(self, facets: Facets) -> None:
        order = np.argsort(facets.corners.mean(axis=1) @ self._eye)
        corners, normals, colours = (column[order[facets.normals[order] @ self._eye > 0]] for column in facets)
        colours = np.clip(colours * (0.8 + 0.3 * normals @ LIGHT)[:, None], 0, 1)
        self.panel.add_collection(PolyCollection(corners @ self.basis.T, color=colours, linewidths=0.3, zorder=2))

    def line(self, points: Any, colour: str = FLOOR, zorder: int = 1, **style: Any) -> None:
        self.panel.plot(*self.basis @ np.transpose(points), color=colour, linewidth=1, zorder=zorder, **style)

    def arrow(self, start: Any, end: Any, colour: str = INK, kind: str = "<->", width: float = 1) -> None:
        style = {"arrowstyle": kind, "color": colour, "linewidth": width, "shrinkA": 0, "shrinkB": 0}
        self.panel.annotate("", self.basis @ end, self.basis @ start, arrowprops=style)

    def label(self, text: str, point: Any, shift: tuple[float, float] = (0, 0), colour: str = INK) -> None:
        """`shift` is in points, and sets the text on that side."""
        side = ("center", "left", "right")[int(np.sign(shift[0]))]
        leader = {"arrowstyle": "-", "color": INK, "linewidth": 0.6} if np.hypot(*shift) > 20 else None
        style: dict[str, Any] = {"color": colour, "ha": side, "va": "center", "arrowprops": leader}
        written = self.panel.annotate(text, self.basis @ point, shift, textcoords="offset points", **style)
        written.set_path_effects([withStroke(linewidth=3, foreground="white")])

    def frame(self, pose: Array, length: float) -> None:
        for name, axis, colour in zip("xyz", pose[:3, :3].T, AXES, strict=True):
            if abs(axis @ self._eye) < 0.99:
                self.arrow(pose[:3, 3], pose[:3, 3] + length * axis, colour, "-|>", 2)
                self.label(name, pose[:3, 3] + (1.15 * length + 0.015) * axis, colour=colour)


def frames() -> Figure:
    figure, scene = Figure((9.6, 4.8), layout="constrained"), Scene.of(CELL)
    panels = figure.subplot_mosaic([["arm", "base_link"], ["arm", "base"]], width_ratios=(1.6, 1))
    view, floor = View(panels["arm"], SLANTED), -scene.mounting_height
    view.line([(x, y, floor) for x, y in ((-0.3, -0.3), (0.8, -0.3), (0.8, 0.3), (-0.3, 0.3), (-0.3, -0.3))])
    view.label("floor", (0.65, 0.1, floor))
    view.arm(scene, JOINTS)
    view.frame(np.eye(4), 0.27)
    view.label("base_link", (0, 0, 0), (-65, 35))
    view.arrow((-0.13, -0.1, floor), (-0.13, -0.1, 0))
    view.label("mounting_height", (-0.13, -0.1, floor / 3), (-6, 0))

    tool0 = scene.robot.kinematics.frames(JOINTS[None])[5, 0]
    flange, tip = tool0[:3, 3], tool0[:3] @ (*scene.tool_offset, 1)
    view.frame(tool0, 0.12)
    view.label("tool0, the flange", flange, (40, 45))
    view.line([tip], "#ff6a00", marker="o", zorder=4)
    view.label("the tip, which a policy aims", tip, (25, -35))
    aside = 0.2 * view.basis[0]
    view.arrow(flange + aside, tip + aside)
    view.line([tip, tip + aside], linestyle=":")
    view.line([flange, flange + aside], linestyle=":")
    view.label("tool_offset", (flange + tip) / 2 + aside, (6, 0))
    view.panel.set(xlim=(-0.68, 1.1), ylim=(-0.55, 0.68))

    for name, pose, use in (("base_link", np.eye(4), "used here"), ("base", HALF_TURN, "on the teach pendant")):
        view = View(panels[name], ABOVE)
        view.arm(scene, JOINTS)
        view.frame(pose, 0.24)
        view.panel.set_title(f"{name} from above: {use}", fontsize=10, color=INK)
        view.panel.set(xlim=(-0.35, 0.7), ylim=(-0.33, 0.33))
    return figure


def workspaces() -> Figure:
    figure, grid = Figure((9.6, 6.2), layout="constrained"), np.linspace(-1.4, 1.4, 561)
    titles = {"reach": "reach", "pose": "pose and avoid", "catch": "the catching area of catch and cup"}
    for (name, title), panels in zip(titles.items(), figure.subplots(2, 3).T, strict=True):
        task, side, above = load_policy(name).task, View(panels[0], SIDE), View(panels[1], ABOVE)
        points, floor = task.region.sample(np.random.default_rng(0), 200_000), -task.scene.mounting_height
        radius, (low, high) = np.hypot(*points.T[:2]), np.quantile(points[:, 2], (0, 1))
        for view, height in ((side, 0), (above, low + 0.001)):
            cut = np.stack(np.meshgrid(grid, grid), axis=-1) @ view.basis + (0, 0, height)
            inside = task.region.contains(cut)
            if isinstance(task.region, CatchingArea):  # It is flat, and `contains` pays no heed to the height.
                inside &= np.abs(cut[..., 2] - low) < 0.025
            view.panel.contourf(grid, grid, inside, levels=(0.5, 1), colors=REGION, zorder=0)
            view.arm(task.scene, task.start_pose)
            view.panel.set_xlim(-1.45, 1.45)
        side.line([(-1.4, 0, floor), (1.4, 0, floor)])
        heights = f"{low:.2f} to {high:.2f}" if high > low else f"{low:g}"
        side.label(f"from the side: z = {heights} m\nmounting_height {-floor:g} m", (0, 0, floor), (0, -18))
        above.label(f"from above: {radius.min():.2f} to {radius.max():.2f} m from the axis", (0, -1.5, 0))
        above.frame(np.eye(4) + np.pad([[-1.4], [1.0]], ((0, 2), (3, 0))), 0.28)
        side.panel.set_title(title, color=INK)
        side.panel.set_ylim(-1.3, 1.35)
        above.panel.set_ylim(-1.6, 1.45)
    return figure


if __name__ == "__main__":
    for draw in (frames, workspaces):
        path = DOCS / f"{draw.__name__}.png"
        draw().savefig(path, dpi=150)
        Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(path, optimize=True)
