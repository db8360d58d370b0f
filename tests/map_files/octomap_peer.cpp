#include "octomap_peer.h"

#include <cmath>
#include <memory>

#include <octomap/ColorOcTree.h>
#include <octomap/OcTree.h>
#include <octomap/OcTreeStamped.h>

static bool is_binary(const std::string &path)
{
    return path.substr(path.size() - 3) == ".bt";
}

/* Goes by metres, so that the keys are OctoMap's own. */
template <class Visit>
static void each_known_voxel(const vxr_snapshot *map, Visit visit)
{
    const auto centre = [map](int block, int within) {
        return (8 * block + within + 0.5) * map->voxel;
    };
    for (const vxr_block *block = map->blocks; block < map->blocks + map->count; block++)
        for (int i = 0; i < VXR_BLOCK_VOXELS; i++)
            if (block->log_odds[i] != VXR_UNKNOWN)
                visit(octomap::point3d(centre(block->x, i % 8), centre(block->y, i / 8 % 8),
                                       centre(block->z, i / 64)),
                      static_cast<float>(block->log_odds[i]) / VXR_LOG_ODDS_ONE);
}

template <class Tree>
static const char *difference(const Tree &tree, const vxr_snapshot *map, bool with_values)
{
    if (tree.getResolution() != map->voxel)
        return "the voxel size";
    const char *found = nullptr;
    uint64_t unmatched = 0;
    for (auto leaf = tree.begin_leafs(), end = tree.end_leafs(); leaf != end; ++leaf)
        unmatched += uint64_t{1} << 3 * (tree.getTreeDepth() - leaf.getDepth());
    each_known_voxel(map, [&](const octomap::point3d &place, float log_odds) {
        const auto *node = tree.search(place);
        unmatched--;
        if (!node || tree.isNodeOccupied(node) != (log_odds >= 0))
            found = "a voxel's kind";
        else if (with_values && std::fabs(node->getLogOdds() - log_odds) > 0.5F / VXR_LOG_ODDS_ONE)
            found = "a voxel's log-odds";
    });
    return unmatched ? "the count of voxels" : found;
}

const char *test_octomap_difference(const char *path, const vxr_snapshot *map)
{
    if (is_binary(path)) {
        octomap::OcTree tree(1);
        return tree.readBinary(path) ? difference(tree, map, false) : "OctoMap cannot read it";
    }
    const std::unique_ptr<octomap::AbstractOcTree> tree(octomap::AbstractOcTree::read(path));
    if (const auto *plain = dynamic_cast<const octomap::OcTree *>(tree.get()))
        return difference(*plain, map, true);
    if (const auto *coloured = dynamic_cast<const octomap::ColorOcTree *>(tree.get()))
        return difference(*coloured, map, true);
    return "OctoMap cannot read it";
}

template <class Tree>
static bool write(const char *path, const vxr_snapshot *map)
{
    Tree tree(map->voxel);
    tree.setClampingThresMin(1e-6);
    tree.setClampingThresMax(1 - 1e-6);
    each_known_voxel(map, [&](const octomap::point3d &place, float log_odds) {
        tree.setNodeValue(place, is_binary(path) ? (log_odds >= 0 ? 1 : -1) : log_odds);
    });
    tree.prune();
    return is_binary(path) ? tree.writeBinaryConst(path) : tree.write(path);
}

bool test_octomap_write(const char *path, const char *type, const vxr_snapshot *map)
{
    if (type == std::string("ColorOcTree"))
        return write<octomap::ColorOcTree>(path, map);
    if (type == std::string("OcTreeStamped"))
        return write<octomap::OcTreeStamped>(path, map);
    return write<octomap::OcTree>(path, map);
}

bool test_octomap_colours(const char *path, const vxr_snapshot *map, uint32_t *colours)
{
    const std::unique_ptr<octomap::AbstractOcTree> any(octomap::AbstractOcTree::read(path));
    const auto *tree = dynamic_cast<const octomap::ColorOcTree *>(any.get());
    for (size_t i = 0; tree && i < map->count * VXR_BLOCK_VOXELS; i++) {
        const vxr_block &block = map->blocks[i / VXR_BLOCK_VOXELS];
        const int cell = i % VXR_BLOCK_VOXELS, middle = 1 << 15;
        const auto *node = tree->search(octomap::OcTreeKey(middle + 8 * block.x + cell % 8,
                                                           middle + 8 * block.y + cell / 8 % 8,
                                                           middle + 8 * block.z + cell / 64));
        const auto colour = node ? node->getColor() : octomap::ColorOcTreeNode::Color();
        colours[i] = colour.r << 16 | colour.g << 8 | colour.b;
    }
    return tree != nullptr;
}
