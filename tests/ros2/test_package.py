"""The files that come with the node name only what it has."""

import re
from pathlib import Path

import yaml
from ament_index_python import get_package_share_directory
from harness import wait_until
from sensors import Camera, map_wall

CONFIG = Path(get_package_share_directory("voxrig_ros")) / "config"


def values_of(key, tree):
    if isinstance(tree, dict) and key in tree:
        yield tree[key]
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from values_of(key, branch)


def test_the_example_parameters_and_the_topics_of_rviz_and_nav2(start, peer, monkeypatch):
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(CONFIG / "fastdds_large_messages.xml"))
    mapper = start("--params-file", str(CONFIG / "voxrig.yaml"), surface=True)
    map_wall(peer, mapper, Camera(peer), 2.02)
    assert not re.search(r"WARN.*\[voxrig\]|(?i:error)", mapper.log)

    (displays,) = values_of("Displays", yaml.safe_load((CONFIG / "voxrig.rviz").read_text()))
    wanted = {
        ("/" + display["Topic"]["Value"], display["Class"].split("/")[1])
        for display in displays
        if "Topic" in display
    }
    nav2 = yaml.safe_load((CONFIG / "nav2.yaml").read_text())
    for topic in values_of("map_topic", nav2):
        wanted |= {(topic, "Map"), (f"{topic}_updates", "OccupancyGridUpdate")}
    assert len(wanted) == 6

    def published():
        found = peer.node.get_publisher_names_and_types_by_node("voxrig", "/")
        kinds = {(topic, types[0].split("/")[-1]) for topic, types in found}
        return {(topic, "Map" if kind == "OccupancyGrid" else kind) for topic, kind in kinds}

    wait_until(lambda: wanted <= published(), f"all of {wanted}")
