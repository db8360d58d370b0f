vxr_bench(stereo)
