vxr_sources(voxrig-io
    camera_message.c clock_watch.c cloud_message.c depth_message.c frame_roles.c key_table.c
    message.c picture_message.c raw_image.c realsense_message.c tf_buffer.c tf_samples.c
    transform_message.c unpack.c)
vxr_sources(voxrig-io joint_message.c)
add_subdirectory(out)
