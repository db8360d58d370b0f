find_package(PkgConfig REQUIRED)
pkg_check_modules(IMAGE_CODECS REQUIRED IMPORTED_TARGET GLOBAL libpng libdeflate libjpeg libtiff-4)
target_link_libraries(voxrig-io PRIVATE PkgConfig::IMAGE_CODECS)
vxr_sources(voxrig-io codec.c image_file.c jpeg.c npy.c png.c png_filters.c png_plain.c pnm.c tiff.c)
