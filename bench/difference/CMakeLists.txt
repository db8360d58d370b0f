vxr_bench(difference)
vxr_bench(depth_filter)
