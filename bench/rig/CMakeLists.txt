vxr_bench(rig SOURCES crew.c)
vxr_bench(rig_soak SOURCES crew.c)
