"""The messages of robo-gym's two services."""

from ur10_reach_env.arms.wire import message

ROBO_GYM_SERVICE = "robot_server.RobotServer"
MANAGER_SERVICE = "robo_gym_server_manager.grpc_msgs.server_manager.ServerManager"

# robo-gym's robot server.
State = message(
    "State",
    state="repeated float",
    float_params="map float",
    string_params="map string",
    state_dict="map float",
    success="bool",
)
Action = message("Action", action="repeated float", success="bool")
Success = message("Success", success="bool")

# robo-gym's server manager.
RobotServer = message("RobotServer", cmd="string", gui="bool", port="int32", success="bool", info="string")
Status = message("Status", alive="bool")
