vxr_test(depth_filter SOURCES oracle.c)
