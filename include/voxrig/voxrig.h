/* All of libvoxrig. Files and recordings are in libvoxrig-io: <voxrig/io.h>. */
#ifndef VOXRIG_VOXRIG_H
#define VOXRIG_VOXRIG_H

#include <voxrig/axes.h>
#include <voxrig/buffer.h>
#include <voxrig/buffer_set.h>
#include <voxrig/camera.h>
#include <voxrig/depth_filter.h>
#include <voxrig/device.h>
#include <voxrig/difference.h>
#include <voxrig/field.h>
#include <voxrig/frame_check.h>
#include <voxrig/image.h>
#include <voxrig/image_array.h>
#include <voxrig/kernel.h>
#include <voxrig/map.h>
#include <voxrig/map_blocks.h>
#include <voxrig/map_edit.h>
#include <voxrig/map_frames.h>
#include <voxrig/map_moving.h>
#include <voxrig/map_surface.h>
#include <voxrig/median.h>
#include <voxrig/memory.h>
#include <voxrig/mesh.h>
#include <voxrig/observation.h>
#include <voxrig/option_namer.h>
#include <voxrig/pixels.h>
#include <voxrig/pose.h>
#include <voxrig/query.h>
#include <voxrig/random.h>
#include <voxrig/rectify.h>
#include <voxrig/rig.h>
#include <voxrig/robot.h>
#include <voxrig/self_filter.h>
#include <voxrig/sim.h>
#include <voxrig/sim_robot.h>
#include <voxrig/snapshot.h>
#include <voxrig/status.h>
#include <voxrig/stereo.h>
#include <voxrig/stereo_range.h>
#include <voxrig/stream.h>
#include <voxrig/surface.h>
#include <voxrig/track.h>
#include <voxrig/trajectory.h>
#include <voxrig/up.h>

#endif
