"""A scene in which things touch, as a MuJoCo model: with its free bodies, its fingers, and sensors for the contacts."""

import mujoco
import numpy as np

from ur10_reach_env.robots.joints import LINKS
from ur10_reach_env.scene.bodies import Body
from ur10_reach_env.scene.mujoco import describe_scene, shape_as
from ur10_reach_env.scene.parts import parts_of
from ur10_reach_env.scene.scene import FLOOR_NAME, TOOL_NAME, Scene

OBJECT = mujoco.mjtObj
FREE_BIT = 1 << 30
MARGIN_M = 0.0006
"""A free body's contacts begin at this distance. That takes up a part of what it moves between two looks."""
SOLREF, SOLIMP = (0.01, 1.5), (0.99, 0.999, 0.001, 0.5, 2)
FREE_SOLIMP = (0.001, 0.999, MARGIN_M, 0.5, 4)
"""A free body's contacts harden from nothing across that distance. MuJoCo lifts a body that slides: it glides on such
a contact, but would hop off one that is hard at once. With a lower power and less damping, a held body rattles."""
FRICTION_STIFFNESS = 20
"""Over that of the normal force. With much less, a held body creeps."""
FINGERS = ("finger 1", "finger 2")
FINGER_MASS_KG = 0.001
"""The tool's mass has the true one."""
FOUND, FORCE, TORQUE, POSITION = (
    1 << getattr(mujoco.mjtConDataField, f"mjCONDATA_{name}").value for name in ("FOUND", "FORCE", "TORQUE", "POS")
)
UNSORTED, NET_FORCE = 0, 3


def describe_touch(scene: Scene) -> mujoco.MjSpec:
    """The joints are the arm's, the fingers' if it has any, and a free one for each of `scene.objects`.

    The sensors give the tool's net force on what it touches, that force's torque and its place; then the number of all
    contacts, and of those of each pair that may touch.
    """
    spec = describe_scene(scene)
    spec.memory *= 2
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, FRICTION_STIFFNESS
    # The tree of bounding boxes would not follow a body's size, and there is too little to split into islands.
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE | mujoco.mjtDisableBit.mjDSBL_ISLAND
    for geom in spec.geoms:
        geom.conaffinity |= FREE_BIT
    if scene.gripper:
        _add_fingers(spec, scene)
    for geom in spec.geoms:
        geom.solref, geom.solimp = SOLREF, SOLIMP
    for body in scene.objects:
        _add_object(spec, body)
    _add_sensor(spec, FORCE | TORQUE | POSITION, NET_FORCE, _side(scene, TOOL_NAME))
    _add_sensor(spec, FOUND, UNSORTED)
    for pair in scene.contacts:
        _add_sensor(spec, FOUND, UNSORTED, *(_side(scene, name) for name in pair))
    return spec


def object_name(body: Body) -> str:
    return f"free {body.name}"


def _add_fingers(spec: mujoco.MjSpec, scene: Scene) -> None:
    """In place of the box around them. Each slides outward from the middle, and they move as one."""
    assert scene.gripper
    solids = [part.solid for part in parts_of(scene)]
    around = spec.geom(f"part {next(i for i, solid in enumerate(solids) if solid is scene.gripper.around_fingers)}")
    for name, side, pad in zip(FINGERS, (1, -1), scene.gripper.fingers(0), strict=True):
        finger = spec.body(LINKS[-1]).add_body(name=name, explicitinertial=True, mass=FINGER_MASS_KG, gravcomp=1)
        finger.ipos, finger.inertia = pad.position, np.full(3, 1e-7)
        finger.add_joint(name=name, type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(side, 0, 0))
        shape_as(finger.add_geom(contype=0, conaffinity=around.conaffinity), pad)
    around.contype = around.conaffinity = 0
    coupling = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=FINGERS[0], name2=FINGERS[1])
    coupling.data[:5], coupling.solref, coupling.solimp = (0, 1, 0, 0, 0), SOLREF, SOLIMP


def _add_object(spec: mujoco.MjSpec, body: Body) -> None:
    centre, inertia = body.inertia
    free = spec.worldbody.add_body(name=object_name(body), explicitinertial=True, mass=body.mass, ipos=centre)
    free.fullinertia = inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
    free.add_freejoint()
    for solid in body.solids:  # With a priority, its own friction holds against everything else.
        geom = free.add_geom(contype=FREE_BIT, conaffinity=FREE_BIT, priority=1, margin=MARGIN_M)
        geom.friction[0], geom.solref, geom.solimp = body.friction, SOLREF, FREE_SOLIMP
        shape_as(geom, solid)


def _side(scene: Scene, name: str) -> tuple[mujoco.mjtObj, str]:
    if name == TOOL_NAME:
        return OBJECT.mjOBJ_XBODY, LINKS[-1]  # With all that it carries.
    if free := [body for body in scene.objects if body.name == name]:
        return OBJECT.mjOBJ_BODY, object_name(free[0])
    return OBJECT.mjOBJ_GEOM, f"part {[FLOOR_NAME, *(body.name for body in scene.obstacles)].index(name)}"


def _add_sensor(spec: mujoco.MjSpec, data: int, reduction: int, *sides: tuple[mujoco.mjtObj, str]) -> None:
    sensor = spec.add_sensor(type=mujoco.mjtSensor.mjSENS_CONTACT, intprm=(data, reduction, 1))
    for prefix, (kind, name) in zip(("obj", "ref"), sides, strict=False):
        setattr(sensor, f"{prefix}type", kind)
        setattr(sensor, f"{prefix}name", name)
