file(GLOB stages CONFIGURE_DEPENDS stages/*.c)
vxr_sources(voxrig
    rig.c camera.c clocks.c push.c ring.c posing.c posture.c schedule.c pipeline.c fuser.c
    forgetting.c key_frames.c rebuild.c tally.c ${stages})
