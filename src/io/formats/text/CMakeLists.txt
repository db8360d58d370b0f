vxr_sources(voxrig-io names.c numbers.c rows.c span.c text.c)
