/* The graph of frames that tf and the pose topics describe. */
#include "survey.h"

void vxr_tree_destroy(vxr_tree *tree)
{
    for (size_t i = 0; i < tree->frame_count; i++)
        vxr_free(tree->frames[i]);
    vxr_free(tree->frames);
    vxr_free(tree->edges);
    *tree = (vxr_tree){0};
}

static bool is_named(const char *frame, vxr_span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (frame[i] != vxr_printable(name.start[i]))
            return false;
    return frame[name.length] == '\0';
}

int vxr_tree_find_frame(const vxr_tree *tree, vxr_span name)
{
    for (size_t i = 0; i < tree->frame_count; i++)
        if (is_named(tree->frames[i], name))
            return (int)i;
    return -1;
}

int vxr_tree_find_edge(const vxr_tree *tree, int origin, const vxr_transform *transform)
{
    const int parent = vxr_tree_find_frame(tree, transform->header.frame);
    const int child = vxr_tree_find_frame(tree, transform->child);
    for (size_t i = 0; i < tree->edge_count; i++) {
        const vxr_edge *edge = &tree->edges[i];
        if (edge->child == child && edge->parent == parent && edge->origin == origin)
            return (int)i;
    }
    return -1;
}

vxr_status vxr_tree_add_frame(vxr_tree *tree, vxr_span name, int *frame)
{
    *frame = vxr_tree_find_frame(tree, name);
    if (*frame >= 0)
        return VXR_OK;
    VXR_TRY(vxr_bag_check_count(tree->frame_count, "tf frames"));
    VXR_TRY(vxr_reserve(&tree->frames, &tree->frame_capacity, tree->frame_count + 1,
                        sizeof *tree->frames, "tf frames"));
    VXR_TRY(vxr_bag_copy_name(name, &tree->frames[tree->frame_count]));
    *frame = (int)tree->frame_count++;
    return VXR_OK;
}

static vxr_status add_edge(vxr_tree *tree, int origin, const vxr_transform *transform, int *index)
{
    vxr_edge edge = {.origin = origin};
    VXR_TRY(vxr_tree_add_frame(tree, transform->header.frame, &edge.parent));
    VXR_TRY(vxr_tree_add_frame(tree, transform->child, &edge.child));
    VXR_TRY(vxr_bag_check_count(tree->edge_count, "pairs of tf frames"));
    VXR_TRY(vxr_reserve(&tree->edges, &tree->edge_capacity, tree->edge_count + 1, sizeof edge,
                        "tf frames"));
    *index = (int)tree->edge_count;
    tree->edges[tree->edge_count++] = edge;
    return VXR_OK;
}

static bool poses_differ(const vxr_pose *a, const vxr_pose *b)
{
    for (int i = 0; i < 12; i++)
        if (a->matrix[i / 4][i % 4] != b->matrix[i / 4][i % 4])
            return true;
    return false;
}

vxr_status vxr_tree_add(vxr_tree *tree, int origin, bool is_timed, const vxr_transform *transform)
{
    int index = vxr_tree_find_edge(tree, origin, transform);
    if (index < 0)
        VXR_TRY(add_edge(tree, origin, transform, &index));
    vxr_edge *edge = &tree->edges[index];
    edge->is_timed |= is_timed;
    edge->invalid += !transform->is_valid;
    if (!transform->is_valid)
        return VXR_OK;
    edge->varies |= is_timed && edge->track.count && poses_differ(&edge->value, &transform->pose);
    edge->value = transform->pose;
    vxr_track_add(&edge->track, transform->header.time);
    return VXR_OK;
}

int vxr_tree_walk(const vxr_tree *tree, int start, unsigned rules, int *via)
{
    /* The second half of `via` is the queue. */
    int *queue = via + tree->frame_count, queued = 0;
    for (size_t i = 0; i < tree->frame_count; i++)
        via[i] = -1;
    queue[queued++] = start;
    for (int done = 0; done < queued; done++) {
        for (size_t i = 0; i < tree->edge_count; i++) {
            const vxr_edge *edge = &tree->edges[i];
            const bool up = edge->child == queue[done];
            const bool down = edge->parent == queue[done] && !(rules & VXR_WALK_UP);
            const int next = up ? edge->parent : edge->child;
            if (edge->origin != VXR_TF || !(up || down) || next == start || via[next] >= 0 ||
                (edge->varies && rules & VXR_WALK_FIXED))
                continue;
            via[next] = (int)i;
            queue[queued++] = next;
        }
    }
    return queue[queued - 1];
}
