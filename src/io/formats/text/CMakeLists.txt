vxr_sources(voxrig-io numbers.c rows.c text.c)
