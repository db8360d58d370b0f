vxr_sources(voxrig-io
    colour.c depth.c folder_colour.c folder_layout.c folder_source.c frame_poses.c image_index.c
    image_list.c image_times.c pipe_source.c reader.c sensor_check.c sim_source.c scan_folder.c scan_source.c source.c stereo_source.c)
add_subdirectory(bag)
