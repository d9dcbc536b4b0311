#!/usr/bin/env bash
# Installs the named parts, in the order given: venv, ros, gazebo, workspace, robo_gym, sbx, peers.
# A part that is up to date is skipped.
#   PYTHON       the interpreter for the venv (default: the first Python 3.11 or later that can make one, else
#                conda-forge's, fetched into .python)
#   TORCH_INDEX  a package index to take torch from, such as PyTorch's index of CPU builds
set -euo pipefail
cd "$(dirname "$0")/.."
VENV=$PWD/.venv
NOETIC=/opt/ros/noetic

fail() { echo "setup: $*" >&2; exit 1; }

find_python() {
    # The system's Python first: ROS's compiled modules fit it, and distributions build it with optimisations.
    for python in ${PYTHON:-/usr/bin/python3 python3.11 python3}; do
        if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    [[ -z ${PYTHON:-} ]] || fail "$PYTHON is no Python 3.11 or later with venv support"
    echo "setup: fetching Python 3.11 into .python" >&2
    python3 -m pip install -q --upgrade --target .python/installer py-rattler >&2 \
        || fail "no Python 3.11 with venv support, and no pip to fetch one. Install python3-venv or python3-pip."
    PYTHONPATH=.python/installer python3 tools/conda_forge.py "$PWD/.python/3.11" python=3.11 >&2 || exit
    echo "$PWD/.python/3.11/bin/python"
}

part_venv() {
    local wanted
    wanted=$(cat pyproject.toml requirements.lock | cksum)
    [[ $(cat "$VENV/installed" 2>/dev/null) == "$wanted" ]] && return
    if [[ ! -x $VENV/bin/pip ]]; then
        python=$(find_python)
        "$python" -m venv "$VENV"
    fi
    echo "setup: installing the Python packages into .venv"
    if [[ -n ${TORCH_INDEX:-} ]]; then
        "$VENV/bin/pip" install -q --no-deps --index-url "$TORCH_INDEX" "$(grep '^torch==' requirements.lock)"
    fi
    "$VENV/bin/pip" install -q -r requirements.lock -e '.[dev]'
    echo "$wanted" > "$VENV/installed"
}

part_ros() {
    if [[ ! -f $NOETIC/setup.bash ]]; then
        command -v apt-get >/dev/null || fail "ROS comes from Debian's packages. Use Debian 12, or install Noetic first."
        local packages sudo=()
        mapfile -t packages < tools/apt-packages.txt
        if [[ $(dpkg-query -W -f='${db:Status-Status}\n' "${packages[@]}" 2>&1 | sort -u) != installed ]]; then
            echo "setup: installing ROS from Debian's packages"
            ((EUID == 0)) || sudo=(sudo)
            "${sudo[@]}" apt-get update -qq
            "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
        fi
    fi
    local system=/usr/lib/python3/dist-packages link
    link=$(echo "$VENV"/lib/python3*/site-packages)/system_ros.pth
    # These two of ROS's dependencies are compiled, and fit no other release of Python. Their build must not see the
    # system's setuptools, so it comes before the link.
    if ! "$VENV/bin/python" -c "import sys; sys.path.append('$system'); import netifaces, Cryptodome.Cipher.AES" 2>/dev/null; then
        rm -f "$link"
        "$VENV/bin/pip" install -q netifaces pycryptodomex
    fi
    # ROS belongs to the system's Python. Its folder goes last on the venv's path, so the locked packages win.
    echo $system > "$link"
}

part_gazebo() {
    "$VENV/bin/python" tools/install_gazebo.py
}

part_workspace() {
    if [[ -f $NOETIC/setup.bash ]]; then
        set +u; source $NOETIC/setup.bash; set -u
    fi
    mkdir -p catkin_ws/build
    flock catkin_ws/build catkin_make -C catkin_ws -DPYTHON_EXECUTABLE="$VENV/bin/python" -DCMAKE_BUILD_TYPE=Release \
        > catkin_ws/build/setup.log 2>&1 || { tail -n 40 catkin_ws/build/setup.log >&2; fail "the workspace did not build"; }
}

# The stock client, for the tests. It needs an old protobuf, so it cannot share the project's venv.
# The avoidance environments of 2.0.1 fail in their own reset, so 1.0.0 lies beside it.
part_robo_gym() {
    local venv=$VENV/robo-gym lock=tools/robo-gym.lock older=tools/robo-gym-1.lock
    cat $lock $older | cmp -s - "$venv/installed" && return
    echo "setup: installing robo-gym into .venv/robo-gym"
    "$VENV/bin/python" -m venv --clear "$venv"
    "$venv/bin/pip" install -q --use-pep517 -r $lock
    "$venv/bin/pip" install -q --use-pep517 --no-deps --target "$venv/1.0" -r $older
    cat $lock $older >"$venv/installed"
}

# Not in the lock file: it is large, and one of its dependencies has only nightly releases.
part_sbx() {
    [[ -d $(echo "$VENV"/lib/python3*/site-packages/sbx) ]] && return
    echo "setup: installing SBX into .venv"
    "$VENV/bin/pip" install -q -c requirements.lock -e '.[sbx]'
}

part_peers() {
    [[ -x $VENV/peers/bin/pip ]] || "$VENV/bin/python" -m venv "$VENV/peers"
    "$VENV/peers/bin/pip" install -q "$(grep '^torch==' requirements.lock)" sbx-rl mink ompl panda-gym tyro -e .
}

for part in "$@"; do
    "part_$part"
done
