vxr_sources(voxrig snapshot.c voxels.c)
