// A model of one link that lies about, and can be pushed or held.
#pragma once

#include "ode.hh"

namespace lockstep {

class FreeBody {
 public:
  static constexpr size_t kPlacementDoubles = 10;

  dBodyID id;
  double friction = 1;

  explicit FreeBody(const gazebo::physics::ModelPtr &model) : id(FreeBodyOf(model)), model(model) {
    link = model->GetLinks().front();
    dBodyGetMass(id, &nominal);
    dBodySetDamping(id, 0, 0);  // Gazebo would take 0.01 % of the speed at each step.
    for (const auto &collision : link->GetCollisions()) {
      const dGeomID geom = GeomOf(collision);
      Solid solid{geom, ToVector(dGeomGetOffsetPosition(geom)), {}};
      if (dGeomGetClass(geom) == dBoxClass) dGeomBoxGetLengths(geom, solid.size);
      else if (dGeomGetClass(geom) == dCylinderClass) dGeomCylinderGetParams(geom, &solid.size[0], &solid.size[1]);
      else if (dGeomGetClass(geom) == dSphereClass) solid.size[0] = dGeomSphereGetRadius(geom);
      else throw std::invalid_argument("'" + model->GetName() + "' must consist of boxes, cylinders and spheres");
      solids.push_back(solid);
    }
    start = link->WorldPose();
    mass = nominal.mass;
  }

  // Takes a position, a quaternion x, y, z, w, a scale, a mass and a friction, for the resets to come.
  void Place(const double *values) {
    start.Set(ToVector(values), Quaterniond(values[6], values[3], values[4], values[5]));
    nextScale = values[7], mass = values[8], nextFriction = values[9];
  }

  void Reset() {
    friction = nextFriction;
    // This is for gzclient. It resizes from the last size, with rounding errors, and leaves the solids' offsets.
    if (nextScale != scale) model->SetScale(Vector3d::One * (scale = nextScale), /*publish*/ true);
    for (const auto &[geom, offset, size] : solids) {
      if (dGeomGetClass(geom) == dBoxClass) dGeomBoxSetLengths(geom, scale * size[0], scale * size[1], scale * size[2]);
      else if (dGeomGetClass(geom) == dCylinderClass) dGeomCylinderSetParams(geom, scale * size[0], scale * size[1]);
      else dGeomSphereSetRadius(geom, scale * size[0]);
      dGeomSetOffsetPosition(geom, scale * offset.X(), scale * offset.Y(), scale * offset.Z());
    }
    dMass scaled = nominal;
    dMassAdjust(&scaled, mass * scale * scale);
    scaled.mass = mass;
    dBodySetMass(id, &scaled);
    Motion{start.Pos() + start.Rot() * Centre(), start.Rot()}.GiveTo(id);
  }

  // Its link's position, quaternion x, y, z, w, velocity and angular velocity.
  void AppendTo(std::vector<double> &state) const {
    const Motion motion = Motion::Of(id);
    const Pose3d pose = motion.LinkPose(Centre());
    Append(state, pose.Pos());
    state.insert(state.end(), {pose.Rot().X(), pose.Rot().Y(), pose.Rot().Z(), pose.Rot().W()});
    Append(state, motion.VelocityAt(pose.Pos()));
    Append(state, motion.spin);
  }

  void Show() const { link->SetWorldPose(Motion::Of(id).LinkPose(Centre()), /*tell ODE*/ false); }

 private:
  struct Solid {
    dGeomID geom;
    Vector3d offset;  // From the centre of mass.
    dVector3 size;
  };

  gazebo::physics::ModelPtr model;
  gazebo::physics::LinkPtr link;
  std::vector<Solid> solids;
  dMass nominal;
  Pose3d start;
  double mass, scale = 1, nextScale = 1, nextFriction = 1;

  Vector3d Centre() const { return link->GetInertial()->CoG() * scale; }
};

}  // namespace lockstep
