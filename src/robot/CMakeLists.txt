vxr_sources(voxrig
    clear.c filter.c joint_log.c links.c mesh_field.c passes.c passes_cuda.cu robot.c shapes.c)
