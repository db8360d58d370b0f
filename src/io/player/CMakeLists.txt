vxr_sources(voxrig-io fields.c filters.c plan.c feed.c feed_recording.c feed_folders.c
    feed_frames.c rig_poses.c trail.c player.c)
