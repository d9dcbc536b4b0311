"""ur10-rl cell: writes a cell from the files that a lab has."""

from pathlib import Path
from typing import Literal

from rl_base.files import atomic_write
from ur10_reach_env.scene.cell import Cell
from ur10_rl.options import options_for
from ur10_rl.parser import run_command

Options = options_for(Cell, without=("bodies", "base_height"))


def cell(
    files: list[Path],
    /,
    out: Path,
    settings: Options,  # type: ignore[valid-type]
    prefix: str | None = None,
    mesh_unit: Literal["m", "cm", "mm", "in"] = "m",
    overwrite: bool = False,
) -> None:
    """Write a cell file from the files that a lab has, and draw it. Options override what the files say.

    Args:
        files: Any of: a URDF, a MoveIt planning scene (.yaml or .scene), a mesh (.stl, .obj, .ply or .dae),
            a joint_limits.yaml, and the file of ur_calibration.
        out: The .yaml file to write. The picture is written beside it, as .png.
        prefix: What stands before the names of the arm's joints, where a file has several arms.
        mesh_unit: Of the meshes among FILES. A .dae states its own.
        overwrite: Replace the two files if they exist.

    Examples:
        ur10-rl cell lab.urdf joint_limits.yaml --out cell.yaml
        ur10-rl cell bench.stl --mesh-unit mm --robot ur5e --base-pose 0.3 0.4 0.9 0 0 0 --out cell.yaml
    """
    if out.suffix.lower() not in (".yaml", ".yml") or out.resolve() in map(Path.resolve, files):
        raise ValueError(f"--out must name a .yaml file that is none of those read, not {out}")
    picture = out.with_suffix(".png")
    if not overwrite and (there := [path for path in (out, picture) if path.exists()]):
        raise ValueError(f"{there[0]} exists already: choose another --out, or give --overwrite")
    from ur10_reach_env.scene.importing.writing import import_cell

    imported = import_cell(files, settings, prefix, mesh_unit)
    with atomic_write(out) as text, atomic_write(picture) as image:
        text.write(imported.text.encode())
        imported.picture.save(image, "png")
    count = len(imported.values.get("bodies", ()))
    print(*imported.notes, sep="\n", end="\n" if imported.notes else "")
    print(f"Wrote {out}, a {imported.values['robot']} with {count} bod{'y' if count == 1 else 'ies'}, and {picture}")


def main(args: list[str]) -> None:
    run_command(cell, args)
