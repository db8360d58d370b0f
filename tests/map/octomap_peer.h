/* OctoMap itself, as an oracle and as the peer to time. */
#ifndef TESTS_MAP_OCTOMAP_PEER_H
#define TESTS_MAP_OCTOMAP_PEER_H

#include <voxrig/io/recording.h>
#include <voxrig/snapshot.h>

VXR_BEGIN_C

typedef struct octomap_peer octomap_peer;

octomap_peer *octomap_peer_create(double voxel);
void octomap_peer_destroy(octomap_peer *peer);

/* Deprojects a pinhole's u16 frame in doubles and inserts it with `discretize`. Returns the seconds
 * that the insertion alone took. */
double octomap_peer_add(octomap_peer *peer, const vxr_sensor *sensor,
                        const vxr_recorded_frame *frame, double max_range);

/* The same for points that lie `stride` floats apart. */
double octomap_peer_add_points(octomap_peer *peer, const float *points, size_t stride, size_t count,
                               const vxr_pose *pose, double max_range);

/* Intersection over union of the two maps' occupied voxels, or of their free ones. */
double octomap_peer_overlap(const octomap_peer *peer, const vxr_snapshot *ours, bool occupied);

VXR_END_C

#endif
