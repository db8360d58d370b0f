vxr_sources(voxrig
    axes.c pose.c trajectory.c lens.c camera.c
    deproject.c deproject_simd.c deproject_cuda.cu
    mask.c mask_cuda.cu sweep.c sweep_cuda.cu
    stereo_geometry.c rectify.c rectify_simd.c rectify_cuda.cu
    triangulate.c triangulate_simd.c triangulate_cuda.cu)
add_subdirectory(frame_check)
