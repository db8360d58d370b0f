vxr_bench(field)
