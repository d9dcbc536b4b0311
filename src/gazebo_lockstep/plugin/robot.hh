// A model's bodies and servo-driven hinges, handled through ODE: Gazebo's own setters are neither exact nor quick.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include <gazebo/physics/Joint.hh>

#include "ode.hh"

namespace lockstep {

struct Hinge {
  gazebo::physics::JointPtr joint;
  dJointID id = nullptr, motor = nullptr;
  Vector3d restAnchor, restAxis;  // In the world, with every joint at zero.
  double effort = INFINITY, stiffness = INFINITY, positionGain = 0, extraTorque = 0;

  explicit Hinge(const gazebo::physics::JointPtr &driven) : joint(driven) {
    const dBodyID child = BodyOf(joint->GetChild());
    for (int i = 0; child && i < dBodyGetNumJoints(child); ++i) {
      const dJointID candidate = dBodyGetJoint(child, i);
      if (dJointGetType(candidate) == dJointTypeHinge && dJointGetBody(candidate, 0) == child) id = candidate;
    }
    if (!id) throw std::invalid_argument("joint '" + joint->GetName() + "' must be revolute, in a moving ODE model");
    dVector3 anchor, axis;
    dJointGetHingeAnchor(id, anchor);
    dJointGetHingeAxis(id, axis);
    restAnchor = ToVector(anchor);
    restAxis = ToVector(axis);
    // The motor is a joint of its own, so that softening it leaves the hinge's bearing rigid.
    motor = dJointCreateAMotor(dBodyGetWorld(child), nullptr);
    dJointAttach(motor, child, dJointGetBody(id, 1));
    dJointSetAMotorNumAxes(motor, 1);
    dJointSetAMotorAxis(motor, 0, /*fixed in the child*/ 1, axis[0], axis[1], axis[2]);
    effort = joint->GetEffortLimit(0) < 0 ? dInfinity : joint->GetEffortLimit(0);
    dJointSetAMotorParam(motor, dParamFMax, effort);
  }
};

struct Body {
  gazebo::physics::LinkPtr link;
  dBodyID id;
  dMass nominal;
  Vector3d restPosition;  // Of the centre of mass, which is where ODE has a body's origin.
  Quaterniond restRotation;
  std::vector<size_t> hinges;  // Those that move it, nearest first.
};

class Robot {
 public:
  std::vector<Hinge> hinges;
  std::vector<Body> bodies;

  Robot(const gazebo::physics::ModelPtr &model, const std::vector<std::string> &jointNames) : model(model) {
    for (const auto &name : jointNames) {
      const auto joint = model->GetJoint(name);
      if (!joint) throw std::invalid_argument("model '" + model->GetName() + "' has no joint '" + name + "'");
      hinges.emplace_back(joint);
    }
    for (const auto &link : model->GetLinks()) {
      const dBodyID id = BodyOf(link);
      Body body{link, id, {}, ToVector(dBodyGetPosition(id)), ToRotation(dBodyGetQuaternion(id)), HingesAbove(link)};
      dBodyGetMass(id, &body.nominal);
      dBodySetMovedCallback(id, nullptr);  // Show() tells Gazebo, once a cycle.
      bodies.push_back(body);
    }
  }

  gazebo::physics::LinkPtr Link(const std::string &name) const {
    for (const auto &body : bodies)
      if (body.link->GetName() == name) return body.link;
    throw std::invalid_argument("model '" + model->GetName() + "' has no link '" + name + "'");
  }

  // Puts the robot at rest, in a state that depends on `angles` alone.
  void Reset(const double *angles) {
    // The poses alone do not tell how many turns a hinge has made.
    for (size_t j = 0; j < hinges.size(); ++j) dJointSetHingeCumulativeAngle(hinges[j].id, angles[j]);
    for (const auto &body : bodies) {
      Vector3d position = body.restPosition;
      Quaterniond rotation = body.restRotation;
      for (const size_t j : body.hinges) {
        const Quaterniond turn(hinges[j].restAxis, angles[j]);
        position = hinges[j].restAnchor + turn * (position - hinges[j].restAnchor);
        rotation = turn * rotation;
      }
      Motion{position, rotation}.GiveTo(body.id);
    }
  }

  // Sets hinge j's servo for one physics step, over which its reference goes from `from` to `to`.
  void Drive(size_t j, double from, double to, double step, const Vector3d &gravity) {
    const Hinge &hinge = hinges[j];
    double speed = (to - from) / step + std::min(hinge.positionGain, 1 / step) * (from - dJointGetHingeAngle(hinge.id));
    // A motor's torque is its speed error over its CFM. Asking for the nominal weight's torque as extra speed
    // keeps the sum inside the effort limit.
    if (std::isfinite(hinge.stiffness)) speed -= WeightTorque(j, gravity) / hinge.stiffness;
    dJointSetAMotorParam(hinge.motor, dParamCFM, 1 / hinge.stiffness);
    dJointSetAMotorParam(hinge.motor, dParamVel, speed);
    dJointAddHingeTorque(hinge.id, hinge.extraTorque);
    hinge.joint->Update();  // The model's own damping and springs.
  }

  // A real arm's geared rotors take a light blow by their inertia, which ODE's hinges lack. In its place the servos may
  // pass their effort limits, for the one physics step of the blow.
  void Brace(bool braced) {
    for (const auto &hinge : hinges) dJointSetAMotorParam(hinge.motor, dParamFMax, braced ? dInfinity : hinge.effort);
  }

  void SetMass(size_t b, double scale, double payload) {
    dMass mass = bodies[b].nominal;
    dMassAdjust(&mass, mass.mass * scale);
    mass.mass += payload;
    dBodySetMass(bodies[b].id, &mass);
  }

  // Hands the bodies' poses to Gazebo, which passes them on to gzclient.
  void Show() const {
    for (const auto &body : bodies)
      body.link->SetWorldPose(Motion::Of(body.id).LinkPose(body.link->GetInertial()->CoG()), /*tell ODE*/ false);
  }

 private:
  gazebo::physics::ModelPtr model;

  std::vector<size_t> HingesAbove(gazebo::physics::LinkPtr link) const {
    std::vector<size_t> above;
    for (size_t depth = 0; link && !link->GetParentJoints().empty(); ++depth) {
      if (depth == model->GetJointCount()) throw std::invalid_argument("the model's joints must not form a loop");
      const auto joint = link->GetParentJoints().front();
      for (size_t j = 0; j < hinges.size(); ++j)
        if (hinges[j].joint == joint) above.push_back(j);
      link = joint->GetParent();
    }
    return above;
  }

  double WeightTorque(size_t j, const Vector3d &gravity) const {
    dVector3 anchor, axis;
    dJointGetHingeAnchor(hinges[j].id, anchor);
    dJointGetHingeAxis(hinges[j].id, axis);
    Vector3d moment;
    for (const auto &body : bodies)
      if (dBodyGetGravityMode(body.id) && std::count(body.hinges.begin(), body.hinges.end(), j))
        moment += (ToVector(dBodyGetPosition(body.id)) - ToVector(anchor)) * body.nominal.mass;
    return moment.Cross(gravity).Dot(ToVector(axis));
  }
};

}  // namespace lockstep
