vxr_sources(voxrig-io
    bag.c bag_files.c bag_source.c blocks.c camera_topics.c chains.c routes.c cloud_message.c depth_message.c mcap.c
    messages.c part.c ros1.c sensors.c sqlite.c sqlite_pages.c survey.c transforms.c unpack.c)
