/* All of libvoxrig-io: files and recordings. */
#ifndef VOXRIG_IO_H
#define VOXRIG_IO_H

#include <voxrig/io/calibration.h>
#include <voxrig/io/cloud_file.h>
#include <voxrig/io/disparity_image.h>
#include <voxrig/io/frame_filter.h>
#include <voxrig/io/frames.h>
#include <voxrig/io/image_file.h>
#include <voxrig/io/map_file.h>
#include <voxrig/io/map_save.h>
#include <voxrig/io/map_share.h>
#include <voxrig/io/mesh_file.h>
#include <voxrig/io/names.h>
#include <voxrig/io/output.h>
#include <voxrig/io/recording.h>
#include <voxrig/io/rig_player.h>
#include <voxrig/io/ros_input.h>
#include <voxrig/io/ros_output.h>
#include <voxrig/io/sim_recording.h>
#include <voxrig/io/urdf.h>

#endif
