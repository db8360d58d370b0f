vxr_sources(voxrig sim.c scene.c truth.c view.c render_simd.c render_cuda.cu)
