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

octomap_peer *octomap_peer_read(const char *bt_path)
{
    octomap_peer *peer = octomap_peer_create(1);
    if (peer->tree.readBinary(bt_path))
        return peer;
    delete peer;
    return nullptr;
}

void octomap_peer_destroy(octomap_peer *peer)
{
    delete peer;
}

double octomap_peer_add(octomap_peer *peer, const vxr_sensor *sensor,
                        const vxr_recorded_frame *frame, double max_range)
{
    const vxr_intrinsics &lens = sensor->intrinsics;
    const auto &m = frame->pose.matrix;
    octomap::Pointcloud cloud;
    for (int v = 0; v < lens.height; v++) {
        const auto *row = static_cast<const uint16_t *>(vxr_pixels_row(&frame->depth, v));
        for (int u = 0; u < lens.width; u++) {
            if (row[u] == 0 || row[u] == UINT16_MAX)
                continue;
            const double z = row[u] * sensor->depth_scale;
            const double x = (u - lens.cx) / lens.fx * z, y = (v - lens.cy) / lens.fy * z;
            const auto world = [&](int i) {
                return m[i][0] * x + m[i][1] * y + m[i][2] * z + m[i][3];
            };
            cloud.push_back(world(0), world(1), world(2));
        }
    }
    const auto start = std::chrono::steady_clock::now();
    peer->tree.insertPointCloud(cloud, octomap::point3d(m[0][3], m[1][3], m[2][3]), max_range,
                                false, true);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

static octomap::KeySet voxels_of(const octomap::OcTree &tree, bool occupied)
{
    octomap::KeySet voxels;
    for (auto leaf = tree.begin_leafs(); leaf != tree.end_leafs(); ++leaf) {
        if (tree.isNodeOccupied(*leaf) != occupied)
            continue;
        const octomap::OcTreeKey corner = leaf.getIndexKey();
        const int side = 1 << (tree.getTreeDepth() - leaf.getDepth());
        for (int i = 0; i < side * side * side; i++)
            voxels.insert(octomap::OcTreeKey(corner[0] + i % side, corner[1] + i / side % side,
                                             corner[2] + i / side / side));
    }
    return voxels;
}

double octomap_peer_overlap(const octomap_peer *a, const octomap_peer *b, bool occupied)
{
    const octomap::KeySet first = voxels_of(a->tree, occupied),
                          second = voxels_of(b->tree, occupied);
    size_t shared = 0;
    for (const octomap::OcTreeKey &key : first)
        shared += second.count(key);
    return static_cast<double>(shared) / static_cast<double>(first.size() + second.size() - shared);
}
