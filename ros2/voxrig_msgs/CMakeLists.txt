cmake_minimum_required(VERSION 3.22)
project(voxrig_msgs C CXX)

find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

rosidl_generate_interfaces(voxrig_msgs
    msg/SharePacket.msg srv/ClearBox.srv srv/LoadMap.srv srv/SaveMap.srv
    DEPENDENCIES geometry_msgs)
ament_export_dependencies(rosidl_default_runtime)
ament_package()
