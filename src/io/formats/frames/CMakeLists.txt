vxr_sources(voxrig-io feed.c layout.c reader.c writer.c y4m.c)
