vxr_sources(voxrig-io layout.c sim_recording.c)
