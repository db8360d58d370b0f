vxr_sources(voxrig-io
    bag.c bag_files.c bag_source.c blocks.c camera_topics.c clock_record.c cloud_origin.c
    colour_topics.c depth_units.c extrinsics.c frame_plan.c frame_queue.c mcap.c part.c
    partner_queue.c playback.c pose_feed.c pose_feed_setup.c readings.c resync.c robot_motion.c ros1.c
    route_guess.c routes.c sensor_poses.c sensors.c sqlite.c sqlite_pages.c stamps.c stereo_topics.c
    survey.c tf_survey.c tf_tree.c tf_warnings.c timeline.c)
