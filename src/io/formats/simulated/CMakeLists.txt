vxr_sources(voxrig-io arm_files.c layout.c sim_recording.c)
