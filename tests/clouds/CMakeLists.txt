vxr_test(cloud_reading SOURCES samples.c LIBRARIES voxrig-io PkgConfig::VOXRIG_FORMATS)
vxr_test(scan_folders LIBRARIES playback)
vxr_test(cloud_data LIBRARIES voxrig-io)
vxr_fuzz(cloud SOURCES samples.c LIBRARIES PkgConfig::VOXRIG_FORMATS)
