#include "octomap_peer.h"

#include <chrono>

#include <octomap/OcTree.h>

struct octomap_peer {
    octomap::OcTree tree;
};

octomap_peer *octomap_peer_create(double voxel)
{
    return new octomap_peer{octomap::OcTree(voxel)};
}

void octomap_peer_destroy(octomap_peer *peer)
{
    delete peer;
}

static void push(octomap::Pointcloud &cloud, const vxr_pose &pose, double x, double y, double z)
{
    const auto &m = pose.matrix;
    const auto world = [&](int i) { return m[i][0] * x + m[i][1] * y + m[i][2] * z + m[i][3]; };
    cloud.push_back(world(0), world(1), world(2));
}

static double insert(octomap_peer *peer, const octomap::Pointcloud &cloud, const vxr_pose &pose,
                     double max_range)
{
    const auto &m = pose.matrix;
    const auto start = std::chrono::steady_clock::now();
    peer->tree.insertPointCloud(cloud, octomap::point3d(m[0][3], m[1][3], m[2][3]), max_range,
                                false, true);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double octomap_peer_add(octomap_peer *peer, const vxr_sensor *sensor,
                        const vxr_recorded_frame *frame, double max_range)
{
    const vxr_intrinsics &lens = sensor->intrinsics;
    octomap::Pointcloud cloud;
    for (int v = 0; v < lens.height; v++) {
        const auto *row = static_cast<const uint16_t *>(vxr_pixels_row(&frame->depth, v));
        for (int u = 0; u < lens.width; u++) {
            if (row[u] == 0 || row[u] == UINT16_MAX)
                continue;
            const double z = row[u] * sensor->depth_scale;
            const double x = (u - lens.cx) / lens.fx * z, y = (v - lens.cy) / lens.fy * z;
            push(cloud, frame->pose, x, y, z);
        }
    }
    return insert(peer, cloud, frame->pose, max_range);
}

double octomap_peer_add_points(octomap_peer *peer, const float *points, size_t stride, size_t count,
                               const vxr_pose *pose, double max_range)
{
    octomap::Pointcloud cloud;
    for (const float *point = points; point < points + count * stride; point += stride)
        push(cloud, *pose, point[0], point[1], point[2]);
    return insert(peer, cloud, *pose, max_range);
}

double octomap_peer_overlap(const octomap_peer *peer, const vxr_snapshot *ours, bool occupied)
{
    const octomap::OcTree &tree = peer->tree;
    const int centre = tree.coordToKey(0.0);
    uint64_t theirs = 0, shared = 0;
    for (auto leaf = tree.begin_leafs(); leaf != tree.end_leafs(); ++leaf) {
        if (tree.isNodeOccupied(*leaf) != occupied)
            continue;
        const octomap::OcTreeKey corner = leaf.getIndexKey();
        const int side = 1 << (tree.getTreeDepth() - leaf.getDepth());
        for (int i = 0; i < side * side * side; i++, theirs++) {
            const int16_t log_odds = vxr_snapshot_voxel(
                ours, {corner[0] - centre + i % side, corner[1] - centre + i / side % side,
                       corner[2] - centre + i / side / side});
            shared += log_odds != VXR_UNKNOWN && (log_odds >= 0) == occupied;
        }
    }
    uint64_t own[2];
    vxr_snapshot_count(ours, &own[true], &own[false]);
    return static_cast<double>(shared) / static_cast<double>(theirs + own[occupied] - shared);
}
