// Two fingers that slide on a palm, along the line between their centres of mass, and move as one.
#pragma once

#include <algorithm>
#include <cmath>

#include "ode.hh"

namespace lockstep {

class Gripper {
 public:
  struct Drive {
    double speed, force, gain;
  };

  const dBodyID fingers[2], coupler;
  double startWidth = 0, goal = 0;

  // The fingers are closed where the world has them.
  Gripper(dBodyID palm, dBodyID first, dBodyID second, const Drive &drive)
      : fingers{first, second}, coupler(dBodyCreate(dBodyGetWorld(palm))), palm(palm), drive(drive) {
    const dWorldID world = dBodyGetWorld(palm);
    const Motion rest = Motion::Of(palm);
    const Vector3d apart = Apart(), along = apart.Normalized(), across = along.Perpendicular().Normalized();
    closedDistance = apart.Length();
    opening = rest.rotation.RotateVectorReverse(along);
    travel = rest.rotation.RotateVectorReverse(across);

    motor = dJointCreateLMotor(world, nullptr);
    dJointAttach(motor, first, second);
    dJointSetLMotorNumAxes(motor, 1);
    dJointSetLMotorAxis(motor, 0, /*fixed in the first*/ 1, along.X(), along.Y(), along.Z());
    dJointSetLMotorParam(motor, dParamFMax, dInfinity);
    dJointSetLMotorParam(motor, dParamCFM, drive.speed / drive.force);  // A motor's force is its speed error over this.

    // ODE has no gear between sliders. So a coupler slides across them, with a rod to each, in mirror image.
    // Its mass lies between them, since a rod undoes its drift slowly, and bodies drift as they circle each other.
    dMass mass;
    dBodyGetMass(first, &mass);
    dBodySetMass(coupler, &mass);
    dBodySetGravityMode(coupler, false);
    dBodySetAutoDisableFlag(coupler, false);
    const Vector3d middle = Middle(), apex = middle + across * kRodSpanM;
    Motion{middle, rest.rotation}.GiveTo(coupler);
    const dJointID rail = dJointCreateSlider(world, nullptr);
    dJointAttach(rail, coupler, palm);
    dJointSetSliderAxis(rail, across.X(), across.Y(), across.Z());
    for (const int i : {0, 1}) {
      const dJointID rod = dJointCreateDBall(world, nullptr);
      const Vector3d end = middle + along * (i ? -kRodSpanM : kRodSpanM);
      dJointAttach(rod, coupler, fingers[i]);
      dJointSetDBallAnchor1(rod, apex.X(), apex.Y(), apex.Z());
      dJointSetDBallAnchor2(rod, end.X(), end.Y(), end.Z());
    }
  }

  double Width() const { return Apart().Length() - closedDistance; }

  // After the robot's reset, which closes the fingers.
  void Reset() {
    const Quaterniond rotation = Motion::Of(palm).rotation;
    const double half = startWidth / 2, height = std::sqrt(2 * std::pow(kRodSpanM, 2) - std::pow(kRodSpanM + half, 2));
    Motion{Middle() + rotation * travel * (height - kRodSpanM), rotation}.GiveTo(coupler);
    for (const int i : {0, 1}) {
      Motion finger = Motion::Of(fingers[i]);
      finger.position += rotation * opening * (i ? -half : half);
      finger.GiveTo(fingers[i]);
    }
    goal = startWidth;
  }

  // Sets the motor for one physics step.
  void Follow() const {
    dJointSetLMotorParam(motor, dParamVel, std::clamp(drive.gain * (goal - Width()), -drive.speed, drive.speed));
  }

 private:
  static constexpr double kRodSpanM = 0.5;  // Along and across. It lets the fingers open by up to 0.4 m.

  dBodyID palm;
  Drive drive;
  dJointID motor;
  Vector3d opening, travel;  // The directions of the first finger and of the coupler, in the palm.
  double closedDistance;

  Vector3d Apart() const { return ToVector(dBodyGetPosition(fingers[0])) - ToVector(dBodyGetPosition(fingers[1])); }
  Vector3d Middle() const { return ToVector(dBodyGetPosition(fingers[1])) + Apart() / 2; }
};

}  // namespace lockstep
