vxr_sources(voxrig-io
    fields.c filters.c merge.c plan.c player.c player_open.c recording.c rig_poses.c save.c
    source_kind.c summary.c trail.c)
