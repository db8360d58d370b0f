vxr_test(share SOURCES network.c LIBRARIES test_scenes voxrig-io)
vxr_test(share_packets SOURCES network.c LIBRARIES test_scenes voxrig-io PkgConfig::VOXRIG_FORMATS)
vxr_fuzz(share LIBRARIES PkgConfig::VOXRIG_FORMATS)
