"""Two 848x480 cameras and a 32x1024 lidar at a third of their rate, from rclpy into the node.

First a minute at 30 Hz, with a person who steps in every 2 s. Then ever higher rates, until a frame
is lost or dropped, or the person is late. The publisher and the grid's listener share the cores.
"""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from harness import BEST_EFFORT, Mapper, Peer
from load import TOPICS, Footage, Rig
from rclpy.qos import QoSProfile

DEADLINE = 0.1  # seconds for a person to reach the grid


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def trial(footage: Footage, rate: float, seconds: float, options: argparse.Namespace) -> bool:
    """Prints a row, and says whether every frame was mapped, in time."""
    qos = BEST_EFFORT if options.best_effort else QoSProfile(depth=options.depth)
    arguments = [word for setting in options.p for word in ("-p", setting)]
    with tempfile.TemporaryDirectory() as home, Peer() as peer, ExitStack() as drivers:
        mapper = Mapper(Path(home), *arguments, topics=TOPICS, save_on_exit=False)
        mapper.wait_for_log("is ready")
        rig = Rig(peer, drivers, footage, qos)
        time.sleep(1)  # the node's side of each match
        before = cpu_seconds(mapper.process.pid)
        outcome = rig.run(rate, seconds)
        cores = (cpu_seconds(mapper.process.pid) - before) / outcome.seconds
        time.sleep(4)  # for the last repeats: Fast DDS asks every 3 s
        mapper.stop()
        counts = [mapper.counts(topic) for topic in TOPICS]
        if options.verbose:
            print(mapper.log)

    sent = sum(outcome.sent.values())
    received, mapped = (sum(each[key] for each in counts) for key in ("received", "mapped"))
    delays = [1000 * delay for delay in outcome.delays] or [float("nan")]
    reached = rate * seconds / outcome.seconds
    print(
        f"{reached:5.1f} {seconds:8.0f} {sent:6} {sent - received:5} {received - mapped:8} "
        f"{len(outcome.delays):6}/{outcome.visits:<3} {statistics.median(delays):9.0f} "
        f"{max(delays):7.0f} {cores:6.2f}",
        flush=True,
    )
    is_prompt = len(outcome.delays) == outcome.visits and max(delays) <= 1000 * DEADLINE
    return bool(mapped == sent and is_prompt and reached > 0.98 * rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="at 30 Hz (60)")
    parser.add_argument("--step-seconds", type=float, default=16, help="at each higher rate (16)")
    parser.add_argument("--up-to", type=int, default=300, help="the highest rate to try (300)")
    parser.add_argument("--depth", type=int, default=10, help="of the publishers' history (10)")
    parser.add_argument("--best-effort", action="store_true", help="in place of reliable")
    parser.add_argument("-p", action="append", default=[], help="NAME:=VALUE, for the node")
    parser.add_argument("--verbose", action="store_true", help="print the node's log")
    options = parser.parse_args()

    footage = Footage(steps=30)
    print("   Hz  seconds   sent  lost unmapped person seen median ms  max ms  cores")
    held, rate = 0, 30
    while rate <= options.up_to and trial(
        footage, rate, options.step_seconds if held else options.seconds, options
    ):
        held, rate = rate, rate + 10
    print(f"The highest rate that held: {held} Hz" if held else "30 Hz did not hold")


if __name__ == "__main__":
    main()
