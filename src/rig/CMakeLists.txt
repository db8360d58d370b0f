vxr_sources(voxrig rig.c camera.c ring.c stages.c fuser.c forgetting.c tally.c)
