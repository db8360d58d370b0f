vxr_bench(png LIBRARIES voxrig-io PkgConfig::VOXRIG_FORMATS)
