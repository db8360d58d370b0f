vxr_sources(voxrig sim.c scene.c room.c street.c sphere.c people.c truth.c noise.c
    cameras.c view.c render_simd.c render_cuda.cu lidar.c scan_simd.c scan_cuda.cu)
vxr_sources(voxrig arm.c arm_frames.c robot.c)
