vxr_sources(voxrig-io cloud_file.c depth_cloud.c point_records.c)
