#include "tf_tree.h"

vxr_tf_link *vxr_tf_tree_link(vxr_tf_tree *tree, const vxr_frame_id *child)
{
    return tree->space ? vxr_tf_survey_link(tree->tf, tree->space, child) : NULL;
}

int vxr_ancestry_find(const vxr_ancestry *ancestry, const vxr_frame_id *frame)
{
    for (int i = 0; i < ancestry->count; i++)
        if (ancestry->frames[i] == frame)
            return i;
    return -1;
}

void vxr_tf_tree_climb(vxr_tf_tree *tree, const vxr_frame_id *frame, vxr_tf_links over,
                       vxr_ancestry *ancestry)
{
    int depths[VXR_MAX_TF_ANCESTORS];
    depths[0] = 0;
    ancestry->frames[0] = frame;
    ancestry->count = 1;
    ancestry->is_cut = false;
    for (int i = 0; i < ancestry->count; i++) {
        vxr_tf_link *link = vxr_tf_tree_link(tree, ancestry->frames[i]);
        ancestry->links[i] =
            link && over == VXR_FIXED_LINKS && vxr_tf_link_moves(link) ? NULL : link;
        if (!ancestry->links[i])
            continue;
        for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next) {
            if (vxr_ancestry_find(ancestry, edge->parent) >= 0)
                continue;
            if (depths[i] == VXR_MAX_TF_DEPTH || ancestry->count == VXR_MAX_TF_ANCESTORS) {
                ancestry->is_cut = true;
                break;
            }
            depths[ancestry->count] = depths[i] + 1;
            ancestry->frames[ancestry->count++] = edge->parent;
        }
    }
}

const vxr_frame_id *vxr_tf_tree_mount(vxr_tf_tree *tree, const vxr_frame_id *frame)
{
    vxr_ancestry above;
    vxr_tf_tree_climb(tree, frame, VXR_FIXED_LINKS, &above);
    for (int i = 0; i < above.count; i++)
        if (!above.links[i])
            return above.frames[i];
    return above.frames[above.count - 1];
}

/* Whether the first `count` frames each have one parent. */
static bool is_chain(const vxr_ancestry *ancestry, int count)
{
    for (int i = 0; i < count; i++) {
        if (!ancestry->links[i])
            return false;
        for (const vxr_tf_edge *edge = ancestry->links[i]->edges; edge; edge = edge->next)
            if (edge->parent != ancestry->frames[i + 1])
                return false;
    }
    return true;
}

static void add_links(vxr_tf_path *path, const vxr_ancestry *ancestry, int count)
{
    for (int i = 0; i < count; i++)
        if (ancestry->links[i])
            path->links[path->count++] = ancestry->links[i];
}

bool vxr_tf_tree_joins(vxr_tf_tree *tree, const vxr_frame_id *from, const vxr_frame_id *to,
                       vxr_tf_links over, vxr_tf_path *path)
{
    vxr_ancestry up, down;
    vxr_tf_tree_climb(tree, from, over, &up);
    vxr_tf_tree_climb(tree, to, over, &down);
    for (int steps_up = 0; steps_up < up.count; steps_up++) {
        const int steps_down = vxr_ancestry_find(&down, up.frames[steps_up]);
        if (steps_down < 0)
            continue;
        if (path) {
            path->count = 0;
            path->is_exact = is_chain(&up, steps_up) && is_chain(&down, steps_down);
            add_links(path, &up, path->is_exact ? steps_up : up.count);
            add_links(path, &down, path->is_exact ? steps_down : down.count);
        }
        return true;
    }
    return false;
}
