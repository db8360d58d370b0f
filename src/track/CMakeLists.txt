vxr_sources(voxrig tracker.c finding.c floor.c aligner.c twist.c tracking_simd.c tracking_cuda.cu)
