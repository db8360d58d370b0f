vxr_test(tf_buffer LIBRARIES playback bag_writer)
