"""The options that choose the throws, shared by the commands, the environments and the nodes."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ball_trajectory.area import CATCHING_AREA, CatchingArea
from ball_trajectory.conventions import TimeUnit, Unit, Up
from ball_trajectory.recordings.reading import Reading
from ball_trajectory.replay import Placement
from ball_trajectory.scenarios import SCENARIOS, Scenario, existing, is_saved, load_recording, load_scenario
from ball_trajectory.thrower import Thrower
from rl_base.settings import Range, Settings, between

_Coordinate = Annotated[float, Field(ge=-20, le=20)]
_Column = Annotated[str, BeforeValidator(str)]
_FOR_GENERATED = ("origin", "flight_time", "spread")
_FOR_RECORDINGS = ("body", "columns", "unit", "time_unit", "up", "robot_position", "robot_yaw")


class ThrowSettings(Settings):
    throws: str = "published"
    """published, hard, anywhere, or a file: saved throws or a recording."""
    origin: tuple[_Coordinate, _Coordinate, _Coordinate] | None = None
    """Where generated throws start, in base_link, in m."""
    flight_time: Annotated[Range, between(0.2, 3)] | None = None
    """How long generated throws take to the plane, in s: one value, or two bounds."""
    spread: Annotated[Range, between(0, 5)] | None = None
    """How far from the base's axis generated throws come down, in m: one value, or two bounds."""
    plane_z: float | None = Field(default=None, ge=-2, le=2)
    """The height of the catching plane above the base, in m. By default 0, or that of saved throws."""
    body: str | None = None
    """The ball's name in a recording in which several fly: a body, a marker, a topic or a frame on /tf."""
    columns: tuple[_Column, _Column, _Column, _Column] | None = None
    """The columns of time, x, y and z in a recording of no known layout: their names, or their numbers from 1."""
    unit: Unit | None = None
    """Of a recording's positions. By default what the file says, or m."""
    time_unit: TimeUnit | None = None
    """Of a recording's times. By default what the file says, or s."""
    up: Up | None = None
    """The axis of a recording that points up. By default y for Motive, and else z."""
    robot_position: tuple[float, float, float] | None = None
    """Where base_link is in a recording, in m with z up, as 'ur10-rl predict' gives positions."""
    robot_yaw: float | None = Field(default=None, ge=-7, le=7)
    """The angle from the recording's x axis to that of base_link, anticlockwise from above, in rad."""

    def scenario(self, area: CatchingArea = CATCHING_AREA) -> Scenario:
        """For an arm that serves `area`. Saved throws bring their own."""
        if self.plane_z is not None:
            area = replace(area, plane_z=self.plane_z)
        if self.throws in SCENARIOS:
            self._refuse(_FOR_RECORDINGS, "a recording")
            return self._generated(SCENARIOS[self.throws], area)
        path = existing(self.throws)
        self._refuse(_FOR_GENERATED, "generated throws")
        if not is_saved(path):
            reading = Reading(self.body, self.columns, self.unit, self.time_unit, self.up)
            placed = self.robot_position is not None or self.robot_yaw is not None
            robot = Placement(self.robot_position or (0, 0, 0), self.robot_yaw or 0) if placed else None
            return load_recording(path, reading, robot, area)
        self._refuse(_FOR_RECORDINGS, "a recording")
        scenario = load_scenario(path)
        if self.plane_z not in (None, scenario.area.plane_z):
            raise ValueError(f"the throws in {self.throws} were saved for plane_z {scenario.area.plane_z:g}")
        return scenario

    def _generated(self, scenario: Scenario, area: CatchingArea) -> Scenario:
        assert isinstance(scenario.source, Thrower)
        changes: dict[str, Any] = {"area": area}
        if self.origin:
            changes["origin"] = self.origin
        if self.flight_time:
            changes["flight_time_s"] = self.flight_time[0], self.flight_time[-1]
        if self.spread:
            changes["spread_m"] = self.spread[0], self.spread[-1]
        return replace(scenario, source=replace(scenario.source, **changes), area=area)

    def _refuse(self, names: tuple[str, ...], purpose: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise ValueError(f"{name} is for {purpose}, not for '{self.throws}'")
