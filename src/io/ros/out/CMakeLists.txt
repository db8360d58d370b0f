vxr_sources(voxrig-io
    cdr.c clear_bbox.c diagnostics.c grid.c layouts.c leaves.c mesh_markers.c motion.c
    moving_markers.c octomap.c output.c plane.c slice.c)
