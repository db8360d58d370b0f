vxr_bench(camera)
