vxr_bench(ros_output SOURCES ${PROJECT_SOURCE_DIR}/tests/moving/stage.c LIBRARIES voxrig-io)
