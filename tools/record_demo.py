"""Records the demo's RViz view as the README's animation. In a sourced workspace:

    xvfb-run -s "-screen 0 1280x720x24" python tools/record_demo.py docs/demo.gif

Software GL draws few frames a second, so the simulation runs slowly and the frames are taken on its clock.
"""

import os
import subprocess
import time
from pathlib import Path

import rospy
import tyro
from geometry_msgs.msg import PointStamped
from PIL import Image, ImageGrab

FRAME_S = 0.04
VIEW = (120, 64, 1260, 688)  # The 3D view within RViz's window.
SIZE = (912, 499)
START_TIMEOUT_S = 300


def main(out: Path, /, episodes: int = 4, seed: int = 0, real_time_factor: float = 0.1) -> None:
    arguments = {"episodes": episodes, "seed": seed, "real_time_factor": real_time_factor}
    command = ["roslaunch", "ball_catch", "demo.launch", *(f"{key}:={value}" for key, value in arguments.items())]
    frames: list[Image.Image] = []
    with subprocess.Popen(command) as demo:
        try:
            _await_first_ball()
            start = rospy.get_time()
            while demo.poll() is None:
                if rospy.get_time() >= start + len(frames) * FRAME_S:
                    screen = ImageGrab.grab(VIEW, xdisplay=os.environ["DISPLAY"])
                    frames.append(screen.resize(SIZE, Image.Resampling.LANCZOS))
                time.sleep(0.01)
        finally:
            demo.terminate()
    _save(frames[:-2], out)  # RViz may have closed under the last ones.


def _await_first_ball() -> None:
    deadline = time.monotonic() + START_TIMEOUT_S
    while subprocess.run(["rosparam", "get", "/use_sim_time"], capture_output=True).returncode:
        if time.monotonic() > deadline:
            raise TimeoutError("the demo did not start")
        time.sleep(1)
    rospy.init_node("record_demo", disable_signals=True)
    rospy.wait_for_message("ball/truth", PointStamped, START_TIMEOUT_S)


def _save(frames: list[Image.Image], out: Path) -> None:
    """With one palette for all frames, what does not move is stored once."""
    samples = frames[:: max(len(frames) // 16, 1)]
    sheet = Image.new("RGB", (SIZE[0], SIZE[1] * len(samples)))
    for row, frame in enumerate(samples):
        sheet.paste(frame, (0, row * SIZE[1]))
    palette = sheet.quantize(127, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(out, save_all=True, append_images=rest, duration=round(FRAME_S * 1000), loop=0, optimize=True)


if __name__ == "__main__":
    tyro.cli(main)
