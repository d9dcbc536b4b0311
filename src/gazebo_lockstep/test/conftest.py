from contextlib import closing

import pytest

from gazebo_lockstep import Gazebo

# Two links of 0.5 m and 2 kg that stretch along x at zero, 0.6 m above the ground. Positive angles lower them.
LINK = """
<link name="{name}">
  <pose>{x} 0 0.6 0 0 0</pose>
  <inertial>
    <pose>0.25 0 0 0 0 0</pose><mass>2</mass><inertia><ixx>0.01</ixx><iyy>0.04</iyy><izz>0.04</izz></inertia>
  </inertial>
  <collision name="rod">
    <pose>0.25 0 0 0 0 0</pose><geometry><box><size>0.5 0.04 0.04</size></box></geometry>
  </collision>
</link>
<joint name="{joint}" type="revolute">
  <parent>{parent}</parent><child>{name}</child>
  <axis><xyz>0 1 0</xyz><limit><lower>-7</lower><upper>7</upper><effort>100</effort></limit></axis>
</joint>"""
WORLD = f"""
<sdf version="1.7"><world name="default">
  <gravity>0 0 -10</gravity>
  <model name="ground"><static>true</static><link name="link">
    <collision name="plane"><geometry><plane><normal>0 0 1</normal></plane></geometry></collision>
  </link></model>
  <model name="probe"><static>true</static><pose>0 5 1 0 0 0</pose><link name="link">
    <collision name="ball"><geometry><sphere><radius>0.02</radius></sphere></geometry></collision>
  </link></model>
  <model name="arm">
    {LINK.format(name="upper", x=0, joint="shoulder", parent="world")}
    {LINK.format(name="lower", x=0.5, joint="elbow", parent="upper")}
  </model>
</world></sdf>"""


@pytest.fixture
def world():
    return WORLD


@pytest.fixture
def start():
    started = []

    def start(world=WORLD, model="arm", joints=("shoulder", "elbow"), **options):
        started.append(Gazebo(world, model, joints, **options))
        return started[-1]

    yield start
    for gazebo in started:
        gazebo.close()


@pytest.fixture(scope="module")
def shared_server():
    with closing(Gazebo(WORLD, "arm", ["shoulder", "elbow"], markers=["probe"])) as gazebo:
        yield gazebo


@pytest.fixture
def gazebo(shared_server):
    shared_server.set_servo()
    shared_server.set_masses()
    shared_server.set_torques([0, 0])
    shared_server.move_marker("probe", [0, 5, 1])
    shared_server.reset([0, 0])
    return shared_server
