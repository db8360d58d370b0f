vxr_sources(voxrig-io
    camera_message.c cloud_message.c image_message.c key_table.c message.c tf_buffer.c tf_samples.c
    transform_message.c unpack.c)
