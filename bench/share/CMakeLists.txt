vxr_bench(share LIBRARIES voxrig-io)
