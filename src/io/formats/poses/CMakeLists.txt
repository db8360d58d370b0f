vxr_sources(voxrig-io pose_columns.c pose_file.c poses.c)
