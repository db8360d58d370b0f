vxr_sources(voxrig-io names.c numbers.c rows.c text.c)
