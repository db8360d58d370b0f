vxr_add_subdirectories(.)
