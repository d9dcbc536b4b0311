// A world plugin that keeps the world paused and advances its physics on request. client.py is the other end.
//
// The socket is an inherited SOCK_SEQPACKET. The plugin first sends lines of text: "ready" and the robot's links, or
// "refused" and the reason. Every later packet is an array of doubles, and a request begins with its Command.

#include <sys/socket.h>

#include <memory>
#include <thread>

#include <gazebo/common/Plugin.hh>
#include <gazebo/physics/ContactManager.hh>
#include <gazebo/physics/MeshShape.hh>
#include <gazebo/physics/PhysicsEngine.hh>
#include <gazebo/physics/World.hh>
#include <gazebo/physics/ode/ODECollision.hh>

#include "ball.hh"
#include "robot.hh"
#include "touch.hh"

namespace lockstep {

namespace physics = gazebo::physics;

// kReset and kStep are answered with: time, contact, positions, velocities; and of a ball: position, velocity, touched.
// Where things touch, there follow the wrench, the peak force, the gripper's width, and each free body's motion.
enum Command {
  kReset,    // positions
  kStep,     // duration, number of physics steps, positions, velocities
  kMarker,   // index, x, y, z
  kServo,    // stiffnesses, position gains
  kMasses,   // a scale for each link, a payload for each link
  kTorques,  // torques
  kThrow,    // position, velocity
  kPlace,    // the gripper's width; for each free body: position, quaternion, scale, mass, friction
  kGrip,     // width
};

// The paused world's loop only serves gzclient. With no rate it would burn a core.
constexpr double kDisplayRateHz = 60;
constexpr size_t kMaxRequestDoubles = 4096;

std::vector<std::string> Texts(const sdf::ElementPtr &parent, const std::string &tag) {
  std::vector<std::string> texts;
  for (auto child = parent->GetFirstElement(); child; child = child->GetNextElement())
    if (child->GetName() == tag) texts.push_back(child->Get<std::string>());
  return texts;
}

// Gazebo runs on without a mesh that it cannot load, and the link then passes through everything.
void RequireMeshes(const physics::BasePtr &entity) {
  if (const auto collision = boost::dynamic_pointer_cast<physics::ODECollision>(entity)) {
    const auto mesh = boost::dynamic_pointer_cast<physics::MeshShape>(collision->GetShape());
    if (mesh && !collision->GetCollisionId())
      throw std::invalid_argument("cannot load the collision mesh '" + mesh->GetMeshURI() +
                                  "': give it as file:// and the absolute path of an STL, DAE or OBJ file");
  }
  for (unsigned i = 0; i < entity->GetChildCount(); ++i) RequireMeshes(entity->GetChild(i));
}

class Lockstep : public gazebo::WorldPlugin {
 public:
  ~Lockstep() override {
    shutdown(socket, SHUT_RDWR);
    if (server.joinable()) server.join();
  }

  void Load(physics::WorldPtr loaded, sdf::ElementPtr settings) override {
    world = loaded;
    engine = world->Physics();
    socket = settings->Get<int>("socket");
    world->SetPaused(true);
    world->SetPhysicsEnabled(false);  // gzclient has a play button.
    engine->SetRealTimeUpdateRate(kDisplayRateHz);
    try {
      for (const auto &model : world->Models()) RequireMeshes(model);
      robot = std::make_unique<Robot>(Model(settings->Get<std::string>("robot")), Texts(settings, "driven"));
      for (const auto &name : Texts(settings, "marker")) markers.push_back(Model(name));
      for (const auto &name : Texts(settings, "ball")) ball = std::make_unique<Ball>(Model(name));
      if (settings->HasElement("tool")) LoadTouch(settings);
    } catch (const std::invalid_argument &error) {
      return SendText(std::string("refused\n") + error.what());
    }
    freeSolver = settings->Get<std::string>("solver");
    // The iterative solver starts from its last forces, which no call clears: a crash would depend on the one before.
    if (freeSolver == "world") engine->SetParam("warm_start_factor", 0.0);
    engine->GetContactManager()->SetNeverDropContacts(true);
    std::string greeting = "ready";
    for (const auto &body : robot->bodies) greeting += "\n" + body.link->GetName();
    SendText(greeting);
    server = std::thread(&Lockstep::Serve, this);
  }

 private:
  physics::WorldPtr world;
  physics::PhysicsEnginePtr engine;
  std::unique_ptr<Robot> robot;
  std::unique_ptr<Ball> ball;
  std::unique_ptr<Touch> touch;
  physics::Model_V markers;
  std::vector<double> reference;  // Positions, then velocities, at the end of the last cycle.
  std::string freeSolver, solver;  // For motion without contact, and the one in use.
  double time = 0;
  int socket = -1;
  std::thread server;

  physics::ModelPtr Model(const std::string &name) const {
    for (const auto &model : world->Models())
      if (model->GetName() == name) return model;
    throw std::invalid_argument("the world has no model '" + name + "'");
  }

  void LoadTouch(const sdf::ElementPtr &settings) {
    const auto tool = robot->Link(settings->Get<std::string>("tool"));
    touch = std::make_unique<Touch>(tool, *robot);
    for (const auto &name : Texts(settings, "free")) touch->bodies.emplace_back(Model(name));
    if (const auto fingers = Texts(settings, "finger"); !fingers.empty()) {
      const auto number = [&](const std::string &tag) { return std::stod(settings->Get<std::string>(tag)); };
      const Gripper::Drive drive{number("grip_speed"), number("grip_force"), number("grip_gain")};
      touch->gripper.emplace(BodyOf(tool), BodyOf(robot->Link(fingers[0])), BodyOf(robot->Link(fingers[1])), drive);
    }
    Touch::Names allowed;
    const auto names = Texts(settings, "may_touch");
    for (const auto &name : names)
      if (name != tool->GetName()) Model(name);
    for (size_t i = 0; i < names.size(); i += 2) allowed.emplace(names[i], names[i + 1]);
    touch->Pair(world->Models(), allowed);
  }

  void SendText(const std::string &text) const { send(socket, text.data(), text.size(), MSG_NOSIGNAL); }

  void Serve() {
    engine->InitForThread();
    std::vector<double> request(kMaxRequestDoubles);
    while (true) {
      const ssize_t size = recv(socket, request.data(), request.size() * sizeof(double), 0);
      if (size > 0) Handle(static_cast<Command>(request[0]), &request[1]);
      else if (size == 0 || errno != EINTR) return;
    }
  }

  void Handle(Command command, const double *values) {
    const size_t joints = robot->hinges.size(), links = robot->bodies.size();
    switch (command) {
      case kReset:
        return Answer(Reset(values));
      case kStep:
        return Answer(Step(values[0], static_cast<int>(values[1]), values + 2));
      case kMarker:
        return markers.at(values[0])->SetWorldPose({values[1], values[2], values[3], 0, 0, 0});
      case kServo:
        for (size_t j = 0; j < joints; ++j) {
          robot->hinges[j].stiffness = values[j];
          robot->hinges[j].positionGain = values[joints + j];
        }
        return;
      case kMasses:
        for (size_t b = 0; b < links; ++b) robot->SetMass(b, values[b], values[links + b]);
        return;
      case kTorques:
        for (size_t j = 0; j < joints; ++j) robot->hinges[j].extraTorque = values[j];
        return;
      case kThrow:
        return ball->Throw(values);
      case kPlace:
        if (touch->gripper) touch->gripper->startWidth = values[0];
        for (size_t b = 0; b < touch->bodies.size(); ++b)
          touch->bodies[b].Place(values + 1 + b * FreeBody::kPlacementDoubles);
        return;
      case kGrip:
        touch->gripper->goal = values[0];
        return;
    }
  }

  // Finds the contacts that the next physics step will resolve, and tells whether any is a collision.
  bool Collide() {
    if (touch) return touch->Collide();
    engine->UpdateCollision();
    const auto contacts = engine->GetContactManager();
    const bool contact = contacts->GetContactCount() > (ball ? ball->Count(*contacts) : 0);
    // A mesh touches at many redundant points, on which the direct solver diverges.
    const std::string wanted = contact ? "quick" : freeSolver;
    if (wanted != solver) engine->SetParam("solver_type", solver = wanted);
    return contact;
  }

  bool Reset(const double *positions) {
    const boost::recursive_mutex::scoped_lock lock(*engine->GetPhysicsUpdateMutex());
    const size_t n = robot->hinges.size();
    robot->Reset(positions);
    if (ball) ball->Remove();
    if (touch) touch->Reset();
    engine->SetSeed(0);
    reference.assign(positions, positions + n);
    reference.resize(2 * n, 0);
    time = 0;
    return Collide();
  }

  bool Step(double duration, int steps, const double *end) {
    const boost::recursive_mutex::scoped_lock lock(*engine->GetPhysicsUpdateMutex());
    const size_t n = robot->hinges.size();
    const double step = duration / steps;
    if (step != engine->GetMaxStepSize()) engine->SetMaxStepSize(step);
    const auto hermite = [&](size_t j, int done) {
      const double s = static_cast<double>(done) / steps, r = 1 - s;
      return reference[j] + s * s * (3 - 2 * s) * (end[j] - reference[j]) +
             duration * s * r * (r * reference[n + j] - s * end[n + j]);
    };
    const Vector3d gravity = world->Gravity();
    bool contact = false;
    if (touch) touch->BeginCycle();
    for (int i = 0; i < steps; ++i) {
      for (size_t j = 0; j < n; ++j) robot->Drive(j, hermite(j, i), hermite(j, i + 1), step, gravity);
      if (ball) robot->Brace(ball->striking);
      if (touch) touch->Step(step);
      else engine->UpdatePhysics();
      contact |= Collide();
    }
    if (ball) ball->RestInTheAbyss();
    time += steps * engine->GetMaxStepSize();
    reference.assign(end, end + 2 * n);
    return contact;
  }

  void Answer(bool contact) {
    std::vector<double> state{time, static_cast<double>(contact)};
    for (const auto &hinge : robot->hinges) state.push_back(dJointGetHingeAngle(hinge.id));
    for (const auto &hinge : robot->hinges) state.push_back(dJointGetHingeAngleRate(hinge.id));
    if (ball) ball->AppendTo(state);
    if (touch) touch->AppendTo(state);
    send(socket, state.data(), state.size() * sizeof(double), MSG_NOSIGNAL);
    // After the answer, so that it overlaps the client's work.
    world->SetSimTime(time);
    robot->Show();
    if (ball) ball->Show();
    if (touch) touch->Show();
  }
};

GZ_REGISTER_WORLD_PLUGIN(Lockstep)

}  // namespace lockstep
