// The physics of a world in which things may touch. It takes the place of Gazebo's collision pass and step.
//
// Gazebo gives a pair the lower of its frictions, in a pyramid, and finds contacts in an order that depends on earlier
// motion. Here ODE's own colliders are called in a fixed order, and its direct solver gets the contacts of contact.hh.
#pragma once

#include <array>
#include <optional>
#include <set>

#include <gazebo/physics/SurfaceParams.hh>

#include "contact.hh"
#include "free_body.hh"
#include "gripper.hh"
#include "robot.hh"

namespace lockstep {

constexpr int kMaxSolutions = 8;  // Of one step.
constexpr int kPointsFound = 64, kPointsKept = 8;  // Of two shapes. Two boxes have up to 8, and a mesh has many.
constexpr double kFrictionOfTheRest = 1;  // Where neither is a free body.

class Touch {
 public:
  using Names = std::set<std::pair<std::string, std::string>>;

  std::vector<FreeBody> bodies;
  std::optional<Gripper> gripper;

  Touch(const gazebo::physics::LinkPtr &tool, const Robot &robot) : tool(tool), world(dBodyGetWorld(BodyOf(tool))) {
    for (const auto &body : robot.bodies) moving.push_back(body.id);
  }

  // Once the bodies and the gripper are there. `allowed` names the tool by its link, and all else by its model.
  void Pair(const gazebo::physics::Model_V &models, const Names &allowed) {
    for (const auto &body : bodies) moving.push_back(body.id);
    if (gripper) moving.push_back(gripper->coupler);
    dWorldSetContactSurfaceLayer(world, kSurfaceLayerM);
    for (const dBodyID body : moving) dBodySetMinDepth(body, kSurfaceLayerM);
    for (const auto &model : models)
      for (const auto &link : model->GetLinks())
        for (const auto &collision : link->GetCollisions()) {
          const dBodyID body = dGeomGetBody(GeomOf(collision));
          if (body && !std::count(moving.begin(), moving.end(), body))
            throw std::invalid_argument("'" + model->GetName() + "' must be static, or named as a free body");
          shapes.push_back({collision, GeomOf(collision), body, OfTheTool(body) ? tool->GetName() : model->GetName()});
        }
    for (size_t i = 0; i < shapes.size(); ++i)
      for (size_t j = 0; j < i; ++j)
        if (const Shape &a = shapes[i], &b = shapes[j]; CanMeet(a, b)) {
          const bool named = allowed.count({a.name, b.name}) || allowed.count({b.name, a.name});
          pairs.push_back({a.body ? &a : &b, a.body ? &b : &a, named});
        }
  }

  // After the robot's reset.
  void Reset() {
    for (auto &body : bodies) body.Reset();
    if (gripper) gripper->Reset();
    force = torque = Vector3d::Zero;
    BeginCycle();
  }

  void BeginCycle() { peakForce = 0; }

  // Finds the contacts that the next step will resolve, and tells whether any is not allowed.
  bool Collide() {
    contacts.clear();
    for (auto &shape : shapes) dGeomGetAABB(shape.geom, shape.bounds);
    bool collision = false;
    for (const auto &[a, b, allowed] : pairs) {
      if (!BoundsOverlap(*a, *b)) continue;
      std::array<dContactGeom, kPointsFound> points;
      const int found = dCollide(a->geom, b->geom, kPointsFound, points.data(), sizeof(dContactGeom));
      std::stable_sort(points.begin(), points.begin() + found, [](auto &p, auto &q) { return p.depth > q.depth; });
      for (int i = 0; i < std::min(found, kPointsKept); ++i) {
        points[i].g1 = a->geom, points[i].g2 = b->geom;
        contacts.emplace_back(points[i], Friction(a->body, b->body));
      }
      collision |= found && !allowed;
    }
    return collision;
  }

  void Step(double step) {
    if (gripper) gripper->Follow();
    const Pose3d toolPose = Motion::Of(BodyOf(tool)).LinkPose(tool->GetInertial()->CoG());
    std::vector<Motion> before;
    for (const dBodyID body : moving) before.push_back(Motion::Of(body));
    for (int solutions = 1; !Solve(step) && solutions < kMaxSolutions; ++solutions)
      for (size_t b = 0; b < moving.size(); ++b) before[b].GiveTo(moving[b]);
    Sense(toolPose);
  }

  void AppendTo(std::vector<double> &state) const {
    Append(state, force);
    Append(state, torque);
    state.insert(state.end(), {peakForce, gripper ? gripper->Width() : 0});
    for (const auto &body : bodies) body.AppendTo(state);
  }

  void Show() const {
    for (const auto &body : bodies) body.Show();
  }

 private:
  struct Shape {
    gazebo::physics::CollisionPtr collision;
    dGeomID geom;
    dBodyID body;
    std::string name;
    dReal bounds[6] = {};  // The least and the greatest x, then y, then z.
  };

  struct ShapePair {
    const Shape *first, *second;  // The first has a body.
    bool allowed;
  };

  gazebo::physics::LinkPtr tool;
  dWorldID world;
  dJointGroupID joints = dJointGroupCreate(0);
  std::vector<dBodyID> moving;
  std::vector<Shape> shapes;
  std::vector<ShapePair> pairs;
  std::vector<Contact> contacts;
  Vector3d force, torque;  // On the tool, about its link's origin and in its frame.
  double peakForce = 0;

  // By Gazebo's rules.
  static bool CanMeet(const Shape &a, const Shape &b) {
    if (a.body == b.body || (a.body && b.body && dAreConnected(a.body, b.body))) return false;
    const bool selfCollide = a.collision->GetLink()->GetSelfCollide() || b.collision->GetLink()->GetSelfCollide();
    if (a.collision->GetModel() == b.collision->GetModel() && !selfCollide) return false;
    return a.collision->GetSurface()->collideBitmask & b.collision->GetSurface()->collideBitmask;
  }

  static bool BoundsOverlap(const Shape &a, const Shape &b) {
    for (const int i : {0, 2, 4})
      if (a.bounds[i] > b.bounds[i + 1] || b.bounds[i] > a.bounds[i + 1]) return false;
    return true;
  }

  bool OfTheTool(dBodyID body) const {
    return body == BodyOf(tool) || (gripper && (body == gripper->fingers[0] || body == gripper->fingers[1]));
  }

  // A free body's own, or the greater of two.
  double Friction(dBodyID first, dBodyID second) const {
    double friction = 0;
    for (const auto &body : bodies)
      if (body.id == first || body.id == second) friction = std::max(friction, body.friction);
    return friction > 0 ? friction : kFrictionOfTheRest;
  }

  // Takes the step, and tells whether all contacts kept Coulomb's law.
  bool Solve(double step) {
    for (auto &contact : contacts) contact.Join(joints, step);
    dWorldStep(world, step);
    dJointGroupEmpty(joints);
    bool lawful = true;
    for (auto &contact : contacts) lawful &= contact.Refine();
    return lawful;
  }

  void Sense(const Pose3d &toolPose) {
    force = torque = Vector3d::Zero;
    for (const auto &contact : contacts) {
      const Vector3d push = contact.Force() * (OfTheTool(contact.first) - OfTheTool(contact.second));
      force += toolPose.Rot().RotateVectorReverse(push);
      torque += toolPose.Rot().RotateVectorReverse((contact.Position() - toolPose.Pos()).Cross(push));
    }
    peakForce = std::max(peakForce, force.Length());
  }
};

}  // namespace lockstep
