# Each target installs what it needs, and is quick when that is already there.
SHELL := bash
BIN := .venv/bin
IN_WORKSPACE := source catkin_ws/devel/setup.bash &&

.PHONY: run demo setup test lint unit rostest venv benchmark lock

run: venv  ## Train reach, evaluate it and write the report. Needs no root and no ROS.
	$(BIN)/ur10-rl train reach

demo: setup  ## Catch balls in a cup, in Gazebo.
	$(IN_WORKSPACE) roslaunch ball_catch demo.launch policy:=cup

setup:  ## The venv, ROS, Gazebo and the built workspace.
	@tools/setup.sh venv ros gazebo workspace

venv:
	@tools/setup.sh venv

test: lint unit rostest

lint: venv
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/catkin_lint -W2 --strict --offline --quiet src

# Two processes share the tests. Idle OpenMP threads must sleep, or they take the other one's core.
unit: setup
	@tools/setup.sh robo_gym sbx
	$(IN_WORKSPACE) OMP_WAIT_POLICY=passive pytest -n 2 --dist worksteal

# run_tests exits 0 when a test fails, so the results decide. One at a time: they share the cores with a simulator.
rostest: setup
	rm -rf catkin_ws/build/test_results
	$(IN_WORKSPACE) catkin_make -C catkin_ws -j1 run_tests && catkin_test_results catkin_ws/build/test_results

benchmark: setup  ## Every timing in one run, beside the peers. Leave the machine alone meanwhile.
	@tools/setup.sh sbx peers
	$(IN_WORKSPACE) python -m benchmarks

lock:  ## Resolve pyproject.toml anew into requirements.lock.
	tools/lock.sh
