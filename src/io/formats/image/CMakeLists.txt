vxr_sources(voxrig-io codec.c disparity_image.c image_file.c jpeg.c npy.c png.c png_filters.c png_plain.c pnm.c tiff.c)
