vxr_sources(voxrig depth_simd.c plan.c render.c render_cuda.cu scan.c surface.c surface_cuda.cu)
