vxr_bench(png LIBRARIES voxrig-io PkgConfig::IMAGE_CODECS)
