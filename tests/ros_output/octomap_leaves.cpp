/* Has OctoMap read an Octomap message's data from stdin, by the calls that octomap_msgs makes.
 *
 *     octomap_leaves binary|full ID RESOLUTION MAX_DEPTH
 *
 * Writes eight doubles for each leaf: x, y, z, size, log-odds, red, green and blue. */
#include <cstdlib>
#include <iostream>
#include <string>

#include <octomap/ColorOcTree.h>
#include <octomap/OcTree.h>

using colour = octomap::ColorOcTreeNode::Color;

static colour colour_of(const octomap::ColorOcTreeNode &node)
{
    return node.getColor();
}

static colour colour_of(const octomap::OcTreeNode & /* none */)
{
    return {};
}

template <class Tree>
static bool list_leaves(bool is_binary, double resolution, unsigned char depth)
{
    Tree tree(resolution);
    if (std::cin.peek() == EOF)
        return true;
    if (is_binary)
        tree.readBinaryData(std::cin);
    else
        tree.readData(std::cin);
    for (auto leaf = tree.begin_leafs(depth), end = tree.end_leafs(); leaf != end; ++leaf) {
        const colour seen = colour_of(*leaf);
        const double row[] = {leaf.getX(),        leaf.getY(),  leaf.getZ(),  leaf.getSize(),
                              leaf->getLogOdds(), 1.0 * seen.r, 1.0 * seen.g, 1.0 * seen.b};
        std::cout.write(reinterpret_cast<const char *>(row), sizeof row);
    }
    return std::cin.good() && std::cin.peek() == EOF;
}

int main(int count, char **arguments)
{
    if (count != 5)
        return 2;
    std::ios::sync_with_stdio(false);
    const std::string id = arguments[2];
    if (id != "OcTree" && id != "ColorOcTree")
        return 2;
    const auto list =
        id == "OcTree" ? list_leaves<octomap::OcTree> : list_leaves<octomap::ColorOcTree>;
    const bool was_read =
        list(std::string(arguments[1]) == "binary", std::strtod(arguments[3], nullptr),
             static_cast<unsigned char>(std::strtol(arguments[4], nullptr, 10)));
    return was_read ? 0 : 1;
}
