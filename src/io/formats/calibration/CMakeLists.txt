vxr_sources(voxrig-io
    assemble.c calibration.c factory.c keyed.c keys.c lens.c notations.c parts.c plain.c structured.c)
