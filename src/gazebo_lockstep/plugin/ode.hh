// Between Gazebo's objects and ODE's.
#pragma once

#include <stdexcept>
#include <vector>

#include <gazebo/physics/Model.hh>
#include <gazebo/physics/ode/ODECollision.hh>
#include <gazebo/physics/ode/ODELink.hh>

namespace lockstep {

using ignition::math::Pose3d;
using ignition::math::Quaterniond;
using ignition::math::Vector3d;

inline Vector3d ToVector(const dReal *v) { return {v[0], v[1], v[2]}; }
inline Quaterniond ToRotation(const dReal *q) { return {q[0], q[1], q[2], q[3]}; }

inline dBodyID BodyOf(const gazebo::physics::LinkPtr &link) {
  const auto ode = boost::dynamic_pointer_cast<gazebo::physics::ODELink>(link);
  return ode ? ode->GetODEId() : nullptr;
}

inline dGeomID GeomOf(const gazebo::physics::CollisionPtr &collision) {
  return boost::static_pointer_cast<gazebo::physics::ODECollision>(collision)->GetCollisionId();
}

// Of a model of one link. It never sleeps, and Gazebo does not hear of its motion.
inline dBodyID FreeBodyOf(const gazebo::physics::ModelPtr &model) {
  const dBodyID id = model->GetLinks().size() == 1 ? BodyOf(model->GetLinks().front()) : nullptr;
  if (!id) throw std::invalid_argument("'" + model->GetName() + "' must be one link that is not static");
  dBodySetMovedCallback(id, nullptr);
  dBodySetAutoDisableFlag(id, false);
  return id;
}

inline void Append(std::vector<double> &state, const Vector3d &v) { state.insert(state.end(), {v.X(), v.Y(), v.Z()}); }

// All that a step changes of a body. Its origin is its centre of mass.
struct Motion {
  Vector3d position;
  Quaterniond rotation;
  Vector3d velocity = {}, spin = {}, force = {}, torque = {};

  static Motion Of(dBodyID id) {
    return {ToVector(dBodyGetPosition(id)),   ToRotation(dBodyGetQuaternion(id)), ToVector(dBodyGetLinearVel(id)),
            ToVector(dBodyGetAngularVel(id)), ToVector(dBodyGetForce(id)),        ToVector(dBodyGetTorque(id))};
  }

  void GiveTo(dBodyID id) const {
    const dQuaternion q{rotation.W(), rotation.X(), rotation.Y(), rotation.Z()};
    dBodySetPosition(id, position.X(), position.Y(), position.Z());
    dBodySetQuaternion(id, q);
    dBodySetLinearVel(id, velocity.X(), velocity.Y(), velocity.Z());
    dBodySetAngularVel(id, spin.X(), spin.Y(), spin.Z());
    dBodySetForce(id, force.X(), force.Y(), force.Z());
    dBodySetTorque(id, torque.X(), torque.Y(), torque.Z());
  }

  // Of a link that has its centre of mass at `centre`.
  Pose3d LinkPose(const Vector3d &centre) const { return {position - rotation * centre, rotation}; }
  Vector3d VelocityAt(const Vector3d &point) const { return velocity + spin.Cross(point - position); }
};

}  // namespace lockstep
