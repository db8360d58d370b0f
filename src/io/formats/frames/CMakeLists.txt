vxr_sources(voxrig-io feed.c frame_filter.c layout.c reader.c writer.c y4m.c)
