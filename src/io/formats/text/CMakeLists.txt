vxr_sources(voxrig-io names.c numbers.c rows.c chars.c text.c)
