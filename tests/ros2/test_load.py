"""A short form of bench/ros2, with no limit on time, since the machine may be busy."""

from contextlib import ExitStack

import pytest
from harness import PATIENCE, RELIABLE, wait_until
from load import TOPICS, Footage, Rig
from rclpy.duration import Duration
from voxrig_msgs.srv import SaveMap


@pytest.fixture
def drivers(domain):
    with ExitStack() as stack:
        yield stack


def test_full_size_sensors_lose_no_frame_and_a_person_reaches_the_grid(start, peer, drivers):
    mapper = start(topics=TOPICS, in_order=True, pose_wait=3)
    rig = Rig(peer, drivers, Footage(steps=3), RELIABLE)
    rig.run(rate=30, seconds=2)
    assert peer.call(SaveMap, "/voxrig/save").success
    assert rig.watch.seen_at is None
    wait_until(lambda: rig.publish(has_person=True) or rig.watch.seen_at, "the person", every=0.1)

    for publisher in rig.tf, *rig.sensors.values():
        assert publisher.wait_for_all_acked(Duration(seconds=PATIENCE))
    assert mapper.stop() == 0
    for topic, sent in rig.outcome.sent.items():
        counts = mapper.counts(topic)
        assert (counts["received"], counts["mapped"]) == (sent, sent)
