# Generates the message package PACKAGE from the folder of that name, for C and Python.
# The folders have the fields of the real packages, but only the types that the tests use.
cmake_minimum_required(VERSION 3.22)
project(${PACKAGE} C CXX)

file(GLOB definitions RELATIVE ${CMAKE_SOURCE_DIR} msg/*.msg srv/*.srv)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
foreach(dependency ${DEPENDENCIES})
    find_package(${dependency} REQUIRED)
endforeach()

# No test is in C++, and its generators take most of the time.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^[a-z_]+_cpp:")
rosidl_generate_interfaces(${PACKAGE} ${definitions} DEPENDENCIES ${DEPENDENCIES})
ament_package()
