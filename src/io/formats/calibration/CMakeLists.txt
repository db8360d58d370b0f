vxr_sources(voxrig-io assemble.c calibration.c keyed.c parts.c plain.c structured.c)
