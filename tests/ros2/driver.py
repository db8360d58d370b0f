"""A robot's camera and tf, as a process that can run on another machine than the test.

    driver.py NAMESPACE X

It stands X metres along the map, and obeys lines on its input: drive, stand or rest.
"""

import queue
import sys
import threading
import time
from functools import cache

import numpy as np
from harness import Peer
from room import MOUNTINGS, Robot
from sensors import Camera, Depth, transform
from tf2_msgs.msg import TFMessage

ROBOT = Robot(width=96, height=72, beams=0, columns=0, steps=40)


@cache
def seen_depth(step: int) -> Depth:
    return ROBOT.depth("front", step)


def main(namespace: str, x: float) -> None:
    orders: queue.Queue[str] = queue.Queue()
    threading.Thread(target=lambda: [*map(orders.put, sys.stdin), orders.put("")]).start()
    noise = np.random.default_rng(1)
    with Peer(f"driver_{namespace}") as peer:
        camera = Camera(peer, f"/{namespace}", position=None, size=(ROBOT.width, ROBOT.height))
        tf = peer.publisher(TFMessage, f"/{namespace}/tf")
        order, step = "rest\n", 0
        while order:
            if order != "rest\n":
                step = (step + (order == "drive\n")) % ROBOT.steps
                now = time.time()
                position, turn = ROBOT.pose(step)
                tf.publish(transform(now, "map", "base", np.add(position, (x, 0, 0)), turn))
                tf.publish(transform(now, "base", camera.frame, *MOUNTINGS["front"]))
                depth = seen_depth(step) + noise.normal(0, 10, (ROBOT.height, ROBOT.width))
                camera.show(depth.astype(np.uint16), now)
            time.sleep(0.1)
            order = order if orders.empty() else orders.get()


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
