vxr_bench(robot LIBRARIES voxrig-io)
