vxr_test(frame_check SOURCES world.c)
vxr_test(frame_check_data LIBRARIES voxrig-io)
vxr_test(frame_check_files LIBRARIES playback)
