"""ros2 launch voxrig_ros voxrig.launch.py [params_file:=FILE] [rviz:=true] ..."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node


def generate_launch_description() -> LaunchDescription:
    config = Path(get_package_share_directory("voxrig_ros")) / "config"
    arguments = [
        ("params_file", str(config / "voxrig.yaml"), "the node's parameters"),
        ("namespace", "", "of the robot; sensors are sought under it"),
        ("use_sim_time", "false", "take the time from /clock"),
        ("rviz", "false", "also start RViz"),
    ]
    time = {"use_sim_time": LaunchConfiguration("use_sim_time")}
    mapper = Node(
        package="voxrig_ros",
        executable="voxrig_node",
        namespace=LaunchConfiguration("namespace"),
        parameters=[LaunchConfiguration("params_file"), time],
        output="screen",
        sigterm_timeout="120",  # a large map takes a while to save, and launch would kill it
    )
    viewer = Node(
        package="rviz2",
        executable="rviz2",
        namespace=LaunchConfiguration("namespace"),
        arguments=["-d", str(config / "voxrig.rviz")],
        parameters=[time],
        condition=IfCondition(LaunchConfiguration("rviz")),
    )
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in arguments
    ]
    return LaunchDescription([*declared, mapper, viewer])
