"""The node as a process, and an rclpy node to talk to it."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import rclpy
from ament_index_python import get_package_prefix
from numpy.typing import NDArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from voxrig_msgs.srv import SaveMap

PATIENCE = 60.0  # seconds; a loaded machine needs many
RELIABLE = QoSProfile(depth=200)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], what: str, every: float = 0.05) -> T:
    """The condition's first true result."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(every)
    return result


def voxrig(*arguments: object) -> Any:
    """Runs the command, and gives its report."""
    command = ["voxrig", *map(str, arguments), "--json", "--quiet"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


class Mapper:
    """voxrig_node, with `home` as ROS's home. Its maps go to `folder`.

    `arguments` follow --ros-args, as in ("-r", "__ns:=/robot"). `prefix` is a command that runs
    it, such as ("ip", "netns", "exec", "robot"). Pass a name with a dot as **{"a.b": 1}.
    """

    def __init__(
        self, home: Path, *arguments: str, prefix: Sequence[str] = (), **parameters: object
    ) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self.folder = Path(str(parameters.get("folder", home / "voxrig")))
        self.has_stopped = False
        self._log = home / "output"
        program = f"{get_package_prefix('voxrig_ros')}/lib/voxrig_ros/voxrig_node"
        command = [*prefix, program, "--ros-args", *arguments]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={json.dumps(value, default=str)}"]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=os.environ | {"ROS_HOME": str(home)}
            )

    @property
    def log(self) -> str:
        return self._log.read_text()

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        def search() -> re.Match[str] | None:
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.log)
            if has_ended and not match:
                raise RuntimeError(f"the node ended without {pattern!r}:\n{self.log}")
            return match

        return wait_until(search, f"{pattern!r} in the log")

    def stop(self, how: signal.Signals = signal.SIGINT) -> int:
        """Gives the exit status."""
        self.has_stopped = True
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def counts(self, topic: str) -> dict[str, int]:
        """From the last words of one that has stopped: received, mapped, lost and so on."""
        line = self.wait_for_log(rf"{topic}: (\d+ received.*)")[1]
        return {word: int(count) for count, word in re.findall(r"(\d+) (\w+)", line)}


class Peer:
    """An rclpy node, whose callbacks run on a thread of their own."""

    def __init__(self, name: str = "peer") -> None:
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            name, context=self._context, enable_rosout=False, start_parameter_services=False
        )
        self._clients: dict[str, Any] = {}
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._is_closing = False
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self) -> None:
        while not self._is_closing:
            self._executor.spin_once(0.5)

    def __enter__(self) -> "Peer":
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_closing = True
        self._executor.wake()
        self._thread.join()
        self.node.destroy_node()
        self._context.shutdown()

    def publisher(self, kind: type, topic: str, qos: QoSProfile = RELIABLE) -> Any:
        """Its publish() takes a message, or bytes of CDR."""
        return self.node.create_publisher(kind, topic, qos)

    def listen(
        self, kind: type, topic: str, qos: QoSProfile = RELIABLE, *, raw: bool = False
    ) -> list[Any]:
        """A list that grows by the topic's messages."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, lambda m: messages.append(m), qos, raw=raw)
        return messages

    def call(self, kind: Any, service: str, **fields: object) -> Any:
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        client = self._clients[service]
        wait_until(client.service_is_ready, service)
        future = client.call_async(kind.Request(**fields))
        wait_until(future.done, f"an answer from {service}", every=0.01)
        return future.result()


def occupied(peer: Peer, mapper: Mapper, node: str = "/voxrig") -> NDArray[np.float64]:
    """The centres of the occupied voxels of a map of 5 cm, by way of the save service."""
    answer = peer.call(SaveMap, f"{node}/save", path="look.csv")
    assert answer.success, answer.message
    rows = [row.split(",") for row in (mapper.folder / "look.csv").read_text().split()[1:]]
    return (np.array(rows, float).reshape(-1, 3) + 0.5) * 0.05
