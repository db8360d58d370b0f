vxr_sources(voxrig-io
    bag.c bag_files.c bag_source.c blocks.c camera_topics.c frame_queue.c mcap.c part.c
    pose_feed.c ros1.c routes.c sensors.c sqlite.c sqlite_pages.c stamps.c survey.c tf_survey.c tf_tree.c)
