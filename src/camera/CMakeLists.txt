vxr_sources(voxrig
    pose.c trajectory.c intrinsics.c lens.c camera.c
    deproject.c deproject_simd.c deproject_cuda.cu)
