vxr_sources(voxrig rig.c camera.c ring.c stages.c fuser.c tally.c threads.c)
