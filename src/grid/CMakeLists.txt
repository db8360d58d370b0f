vxr_sources(voxrig
    batch.c cast_simd.c changes.c forget.c frame_plan.c grid.c growth.c host_gather.c host_marks.c
    mark_tables.c marks_cuda.cu passes.c passes_cuda.cu room.c saved.c sheet.c verdict_cuda.cu)
