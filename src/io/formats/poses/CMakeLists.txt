vxr_sources(voxrig-io header.c layouts.c pose_file.c pose_tree.c poses.c table.c times.c)
