vxr_sources(voxrig-io
    fields.c filters.c idle_options.c inputs_in_use.c late_check.c lidar_defaults.c merge.c mounting.c
    plan.c player.c player_open.c recording.c recording_frames.c resuming.c rig_poses.c save.c source_kind.c summary.c
    line_pipe.c played_robot.c robot_view.c sensor_options.c tracking.c trail.c)
