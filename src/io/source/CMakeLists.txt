vxr_sources(voxrig-io
    depth.c doubts.c folder_layout.c folder_source.c frame_poses.c image_index.c
    image_list.c recording.c source.c summary.c)
add_subdirectory(bag)
