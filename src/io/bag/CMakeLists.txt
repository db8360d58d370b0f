find_package(PkgConfig REQUIRED)
find_package(BZip2 REQUIRED)
pkg_check_modules(BAG_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL
    libdeflate liblz4 libzstd sqlite3)
target_include_directories(voxrig-io PRIVATE ${BZIP2_INCLUDE_DIRS})
target_link_libraries(voxrig-io PRIVATE PkgConfig::BAG_LIBRARIES ${BZIP2_LIBRARIES})
vxr_sources(voxrig-io
    bag.c bag_files.c bag_source.c blocks.c camera_topics.c chains.c routes.c cloud_message.c depth_message.c mcap.c
    messages.c part.c ros1.c sensors.c sqlite.c sqlite_pages.c survey.c transforms.c unpack.c)
