vxr_bench(track LIBRARIES voxrig-io)
