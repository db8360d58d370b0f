vxr_sources(voxrig-io cloud_file.c cloud_reader.c cloud_records.c kitti_bin.c pcd.c ply.c depth_cloud.c point_records.c)
