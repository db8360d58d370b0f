#include "tf_tree.h"

/* Namespaces */

/* Whether both place one child; or, if `timed`, both move one. */
static bool spaces_clash(const vxr_tf_survey *tf, const vxr_tf_space *a, const vxr_tf_space *b,
                         bool timed)
{
    for (const vxr_tf_link *link = a->links; link; link = link->next_of_space) {
        const vxr_tf_link *other = vxr_tf_survey_link(tf, b, link->child);
        if (other && (!timed || (link->stamps.count && other->stamps.count)))
            return true;
    }
    return false;
}

static bool is_global(const vxr_tf_space *space)
{
    return space->name.key.length == 0;
}

/* Robots of one model often share /tf_static, or repeat it. */
static bool clashes_with_tree(const vxr_tf_tree *tree, const vxr_tf_space *space, bool timed)
{
    for (int i = 0; i < tree->count; i++)
        if (spaces_clash(tree->tf, space, tree->spaces[i], timed || is_global(tree->spaces[i])))
            return true;
    return false;
}

void vxr_tf_tree_start(vxr_tf_tree *tree, const vxr_tf_survey *tf, const vxr_tf_space *own)
{
    tree->tf = tf;
    for (const vxr_tf_space *space = own; space && tree->count < VXR_MAX_TREE_SPACES;
         space = vxr_tf_survey_namespace(tf, space->name.key)) {
        tree->gives_only_mounts[tree->count] = own != space && spaces_clash(tf, own, space, true);
        tree->spaces[tree->count++] = space;
    }
    tree->unborrowed = tree->count;
}

static int position_of(const vxr_tf_tree *tree, const vxr_tf_space *space)
{
    for (int i = 0; i < tree->count; i++)
        if (tree->spaces[i] == space)
            return i;
    return -1;
}

bool vxr_tf_tree_may_borrow(const vxr_tf_tree *tree, const vxr_tf_space *space)
{
    return space->is_tf && position_of(tree, space) < 0 && !clashes_with_tree(tree, space, false);
}

bool vxr_tf_tree_covers(const vxr_tf_tree *tree, const vxr_tf_space *space)
{
    const int position = position_of(tree, space);
    return !space || (position >= 0 ? !tree->gives_only_mounts[position]
                                    : vxr_tf_tree_may_borrow(tree, space));
}

bool vxr_tf_trees_clash(const vxr_tf_tree *a, const vxr_tf_tree *b)
{
    if (!a->unborrowed || !b->unborrowed || a == b)
        return false;
    /* Cameras in namespaces of their own may repeat the mounts of one robot. */
    const bool either_moves = a->spaces[0]->has_timed || b->spaces[0]->has_timed;
    return spaces_clash(a->tf, b->spaces[0], a->spaces[0], either_moves);
}

static bool is_mount(const vxr_tf_link *link)
{
    return link->stamps.count == 0 && !vxr_role_is_world(link->edges->parent->role);
}

static vxr_tf_link *borrow_link(vxr_tf_tree *tree, const vxr_frame_id *child)
{
    vxr_tf_link *found = NULL;
    for (vxr_tf_link *link = child->links; link; link = link->next_of_child) {
        if (!vxr_tf_tree_may_borrow(tree, link->space))
            continue;
        if (found || tree->count == VXR_MAX_TREE_SPACES)
            return NULL;
        found = link;
    }
    if (found)
        tree->spaces[tree->count++] = found->space;
    return found;
}

vxr_tf_link *vxr_tf_tree_link(vxr_tf_tree *tree, const vxr_frame_id *child)
{
    for (int i = 0; i < tree->count; i++) {
        vxr_tf_link *link = vxr_tf_survey_link(tree->tf, tree->spaces[i], child);
        if (link && (!tree->gives_only_mounts[i] || is_mount(link)))
            return link;
    }
    return borrow_link(tree, child);
}

/* Climbing */

const vxr_frame_id *vxr_tf_tree_first_pose(vxr_tf_tree *tree, const vxr_frame_id *frame,
                                           vxr_pose *pose)
{
    *pose = vxr_pose_identity();
    const vxr_tf_link *link;
    for (int i = 0; i < VXR_MAX_TF_DEPTH && (link = vxr_tf_tree_link(tree, frame)); i++) {
        *pose = vxr_pose_compose(&link->edges->first.pose, pose);
        frame = link->edges->parent;
    }
    return frame;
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
