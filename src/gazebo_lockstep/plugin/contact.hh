// A point of contact with Coulomb's friction, for ODE's direct solver.
//
// That solver bounds friction by a square, whose size it takes from the normal force that there would be without
// friction. So a step is solved again, with the square sized and turned by the last solution, until the law holds.
#pragma once

#include <algorithm>
#include <cmath>

#include "ode.hh"

namespace lockstep {

constexpr double kStiffnessNPerM = 1e6, kDampingNSPerM = 2e4;
// Nothing pushes out of so shallow an overlap, so that a resting body does not lose its contacts and rattle.
constexpr double kSurfaceLayerM = 5e-5;
constexpr double kDeepestSpringM = 0.002;  // A deeper overlap is undone no faster.
// Points that stick share their load in no one way, on which the solver would fail. So they yield a little.
constexpr double kCreepMPerSPerN = 1e-6;
constexpr double kSlidingMPerS = 2e-4;
constexpr double kFrictionTolerance = 0.02, kFrictionToleranceN = 1e-3;

class Contact {
 public:
  // The first geom has a body.
  Contact(const dContactGeom &point, double friction)
      : first(dGeomGetBody(point.g1)), second(dGeomGetBody(point.g2)), friction(friction) {
    ode.geom = point;
    ode.geom.depth = std::min(point.depth, kDeepestSpringM);
    ode.surface.mode = dContactSoftERP | dContactSoftCFM | dContactSlip1 | dContactSlip2 | dContactApprox1;
    ode.surface.mu = friction;
    ode.surface.slip1 = ode.surface.slip2 = kCreepMPerSPerN;
    firstLever = Position() - Motion::Of(first).position;
    if (second) secondLever = Position() - Motion::Of(second).position;
    if (const Vector3d slip = Slip(); slip.Length() > kSlidingMPerS) Turn(slip);
  }

  const dBodyID first, second;

  Vector3d Position() const { return ToVector(ode.geom.pos); }
  Vector3d Force() const { return ToVector(feedback.f1); }  // On the first body, in the last solution.

  // The contact must stay where it is in memory until the step is solved.
  void Join(dJointGroupID group, double step) {
    ode.surface.soft_cfm = 1 / (step * kStiffnessNPerM + kDampingNSPerM);
    ode.surface.soft_erp = step * kStiffnessNPerM * ode.surface.soft_cfm;
    const dJointID joint = dJointCreateContact(dBodyGetWorld(first), group, &ode);
    dJointAttach(joint, first, second);
    dJointSetFeedback(joint, &feedback);
  }

  // Fits the square to the last solution, and tells whether that kept Coulomb's law.
  bool Refine() {
    const Vector3d drag = Tangential(Force()), slip = Slip();
    const double limit = friction * std::max(0.0, Force().Dot(ToVector(ode.geom.normal))), speed = slip.Length();
    const bool slides = speed > kSlidingMPerS;
    const double error = slides ? (drag + slip * (limit / speed)).Length() : drag.Length() - limit;
    ode.surface.mode &= ~dContactApprox1;  // Now mu is a force.
    ode.surface.mu = limit;
    // Across its way, a sliding point meets friction as a damper: this is the law's derivative.
    ode.surface.slip2 = kCreepMPerSPerN + speed / std::max(limit, kFrictionToleranceN);
    if (slides) Turn(slip);
    else if (drag.Length() > kFrictionToleranceN) Turn(drag);
    return error <= kFrictionTolerance * limit + kFrictionToleranceN;
  }

 private:
  double friction;
  Vector3d firstLever, secondLever;
  dContact ode{};
  dJointFeedback feedback{};

  Vector3d Tangential(const Vector3d &vector) const {
    const Vector3d normal = ToVector(ode.geom.normal);
    return vector - normal * vector.Dot(normal);
  }

  Vector3d Slip() const {
    const auto velocity = [](dBodyID body, const Vector3d &lever) {
      return ToVector(dBodyGetLinearVel(body)) + ToVector(dBodyGetAngularVel(body)).Cross(lever);
    };
    return Tangential(velocity(first, firstLever) - (second ? velocity(second, secondLever) : Vector3d::Zero));
  }

  void Turn(const Vector3d &direction) {
    ode.surface.mode |= dContactFDir1;
    for (int i = 0; i < 3; ++i) ode.fdir1[i] = direction[i] / direction.Length();
  }
};

}  // namespace lockstep
