// A model of one link that flies freely. What it touches is no collision of the robot's.
#pragma once

#include <utility>

#include <gazebo/physics/Collision.hh>
#include <gazebo/physics/ContactManager.hh>

#include "ode.hh"

namespace lockstep {

// A ball that has fallen this low is no longer simulated, or it would fall for ever.
constexpr double kAbyssM = -10;

class Ball {
 public:
  bool touched = false;  // Since it was thrown.
  bool striking = false;  // Whether it hits something in the next physics step.

  explicit Ball(const gazebo::physics::ModelPtr &model) : id(FreeBodyOf(model)), link(model->GetLinks().front()) {}

  // Takes a position and a velocity.
  void Throw(const double *flight) {
    dBodySetPosition(id, flight[0], flight[1], flight[2]);
    dBodySetLinearVel(id, flight[3], flight[4], flight[5]);
    dBodySetAngularVel(id, 0, 0, 0);
    dBodyEnable(id);
    touched = striking = false;
    contacts = 0;
    RestInTheAbyss();
  }

  void Remove() {
    const double away[] = {0, 0, kAbyssM, 0, 0, 0};
    Throw(away);
  }

  void RestInTheAbyss() {
    if (dBodyGetPosition(id)[2] <= kAbyssM) dBodyDisable(id);
  }

  // Tells how many of the contacts that the next physics step will resolve are the ball's.
  unsigned Count(const gazebo::physics::ContactManager &manager) {
    const unsigned before = std::exchange(contacts, 0);
    for (unsigned i = 0; i < manager.GetContactCount(); ++i) {
      const auto contact = manager.GetContact(i);
      contacts += contact->collision1->GetLink() == link || contact->collision2->GetLink() == link;
    }
    striking = contacts > before;
    touched |= striking;
    return contacts;
  }

  void AppendTo(std::vector<double> &state) const {
    for (const dReal *vector : {dBodyGetPosition(id), dBodyGetLinearVel(id)})
      state.insert(state.end(), vector, vector + 3);
    state.push_back(touched);
  }

  void Show() const { link->SetWorldPose({ToVector(dBodyGetPosition(id)), Quaterniond::Identity}, /*tell ODE*/ false); }

 private:
  dBodyID id;
  gazebo::physics::LinkPtr link;
  unsigned contacts = 0;
};

}  // namespace lockstep
