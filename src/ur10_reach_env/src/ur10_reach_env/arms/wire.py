"""What a remote arm and its server say to each other.

Messages are built at import, so there are no generated stubs for a newer protobuf to reject.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

ARM_SERVICE = "ur10_rl.Arm"
ARM_PROTOCOL = 2
MARKERS = ("target", "ball")
"""Those that a command can place."""

_Field = descriptor_pb2.FieldDescriptorProto
_pool = descriptor_pool.DescriptorPool()  # Our own, since robo-gym's stubs may be loaded too.


def message(name: str, /, **fields: str) -> Any:
    """A proto3 class with fields numbered in order. A type is "T", "repeated T" or "map T", which has string keys."""
    file = descriptor_pb2.FileDescriptorProto(name=f"{name}.proto", syntax="proto3")
    described = file.message_type.add(name=name)
    for number, (field_name, declaration) in enumerate(fields.items(), 1):
        label, _, scalar = declaration.rpartition(" ")
        kind = getattr(_Field, f"TYPE_{scalar.upper()}")
        field = described.field.add(name=field_name, number=number, type=kind)
        field.label = _Field.LABEL_REPEATED if label else _Field.LABEL_OPTIONAL
        if label == "map":
            entry = described.nested_type.add(name=f"{field_name.title().replace('_', '')}Entry")
            entry.options.map_entry = True
            entry.field.add(name="key", number=1, type=_Field.TYPE_STRING, label=_Field.LABEL_OPTIONAL)
            entry.field.add(name="value", number=2, type=kind, label=_Field.LABEL_OPTIONAL)
            field.type, field.type_name = _Field.TYPE_MESSAGE, f".{name}.{entry.name}"
    _pool.Add(file)
    return message_factory.GetMessageClass(_pool.FindMessageTypeByName(name))


Empty = message("Empty")

# Joints run from base to wrist, and positions are in base_link.
_DOUBLES = "repeated double"
Description = message(
    "Description",
    protocol="int32",
    sim="string",
    real="bool",
    period="double",
    base_height="double",
    table="bool",
    kinematics=_DOUBLES,
    robot="string",
    tool_offset=_DOUBLES,
    tool_radius="double",
    boxes=_DOUBLES,
    lower=_DOUBLES,
    upper=_DOUBLES,
    tool_mass="double",
    tool_centre=_DOUBLES,
    up=_DOUBLES,
    bodies=_DOUBLES,
    tool_bodies=_DOUBLES,
    tool_is_cylinder="bool",
)
Command = message("Command", reset="bool", position=_DOUBLES, velocity=_DOUBLES, target=_DOUBLES, ball=_DOUBLES)
Reply = message(
    "Reply",
    position=_DOUBLES,
    velocity=_DOUBLES,
    reference_position=_DOUBLES,
    reference_velocity=_DOUBLES,
    collision="bool",
    lost="bool",
)
