vxr_test(sim)
vxr_test(sim_map)
vxr_test(sim_command LIBRARIES voxrig-io)
