"""Mesh files, and where a `package://` name leads."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
from catkin_pkg.packages import find_package_paths

from ur10_reach_env.robots.joints import Array
from ur10_reach_env.scene.importing.solids import THINNEST_M, Mesh

SUFFIXES = (".stl", ".obj", ".ply", ".dae")
MAX_BYTES = 50_000_000
MAX_SIZE_M = 20.0
LOOSE_SHARE = 0.05
"""So many of a whole OBJ's vertices may belong to no face, as Blender and scanners leave them."""


def read_triangles(path: Path) -> Array:
    """(n, 3, 3), in the file's unit. Only COLLADA states one, and gives metres."""
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{path} is no mesh of a kind that can be read: convert it to one of {', '.join(SUFFIXES)}")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than {MAX_BYTES:,} bytes: export it with fewer triangles")
    import trimesh  # It takes half a second, which a description without meshes is spared.

    if path.suffix.lower() == ".obj" and _is_cut_short(trimesh.util.decode_text(path.read_bytes())):
        raise ValueError(f"{path} is damaged: it is cut short, or has vertices that no face uses. Export it again")
    try:
        scene = trimesh.load_scene(path, process=False, skip_materials=True, ignore_broken=False)
        if not scene.is_empty:
            return np.array((scene.convert_units("m") if path.suffix.lower() == ".dae" else scene).triangles)
    except Exception as error:  # Each format's parser has errors of its own.
        raise ValueError(f"{path} is damaged ({error!s:.100})") from None
    raise ValueError(f"{path} is damaged, or holds no triangles")


def mesh(name: str, triangles: Array, pose: Array, frame: str, remedy: str = "give it a scale") -> Mesh:
    """Refuses one that cannot be in metres."""
    if not (len(triangles) and np.isfinite(triangles).all()):
        raise ValueError(f"the mesh '{name}' has no triangles, or holds NaN or infinity")
    if not THINNEST_M / 10 < (size := np.ptp(triangles, axis=(0, 1)).max()) <= MAX_SIZE_M:
        raise ValueError(f"the mesh '{name}' would be {size:.4g} m across. If it is not drawn in metres, {remedy}")
    return Mesh(name, triangles, pose, frame)


def locate(uri: str, folder: Path | None) -> Path:
    """`folder` holds the file that names it, if a file does."""
    scheme, _, rest = uri.rpartition("://")
    folders = [folder.resolve(), *folder.resolve().parents] if folder else []
    if scheme in ("package", "model"):
        package, _, inner = rest.partition("/")
        places = (place / inner for place in _packages(package, folders))
        remedy = f"source the workspace that has {package}, or add its folder to ROS_PACKAGE_PATH"
    elif scheme in ("", "file"):
        places = (Path(*folders[:1], name) for name in (rest, unquote(rest)))
        remedy = "there is no such file"
    else:
        raise ValueError(f"the mesh {uri} is not fetched: save it, and name the file")
    if found := next(filter(Path.is_file, places), None):
        return found
    raise ValueError(f"the mesh {uri} cannot be found: {remedy}")


def _is_cut_short(obj: str) -> bool:
    """OBJ has no counts and no end mark. But a cut leaves half a line, or vertices whose faces are gone."""
    obj = re.sub(r"\\\r?\n", " ", obj)
    vertices = len(re.findall(r"^[ \t]*v\s", obj, re.M))
    elements = "\n".join(re.findall(r"^[ \t]*[flp]\b.*", obj, re.M))
    used = set(map(int, re.findall(r"[ \t](-?\d+)", elements)))
    unused = 0 if min(used, default=0) < 0 else vertices - len(used)  # Relative indices do not tell.
    if last := obj.rpartition("\n")[2].split():
        return unused > 0 or last[0].startswith("v") or (last[0] == "f" and len(last) < 4)
    return unused > LOOSE_SHARE * vertices


def _packages(name: str, folders: list[Path]) -> Iterator[Path]:
    """Where the package may be: round the file, or where ROS 1 or ROS 2 would look."""
    ros_1, ros_2 = (os.environ.get(key, "").split(os.pathsep) for key in ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH"))
    yield from (folder for folder in folders if _package_name(folder) == name)
    yield from (folder / name for folder in folders)
    yield from (Path(prefix, "share", name) for prefix in ros_2 if prefix)
    yield from (Path(root, name) for root in ros_1 if root)
    crawled = chain.from_iterable(map(_packages_under, filter(None, ros_1)))
    yield from (folder for folder in crawled if _package_name(folder) == name)


@cache
def _packages_under(root: str) -> list[Path]:
    return [Path(root, path) for path in find_package_paths(root)]


def _package_name(folder: Path) -> str:
    try:
        return ElementTree.parse(folder / "package.xml").findtext("name", "").strip()
    except (OSError, ElementTree.ParseError):
        return folder.name
