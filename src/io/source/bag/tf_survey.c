#include "tf_survey.h"

#include <math.h>
#include <stdio.h>

void vxr_tf_survey_destroy(vxr_tf_survey *tf)
{
    vxr_key_table_destroy(&tf->frames);
    vxr_key_table_destroy(&tf->spaces);
    vxr_key_table_destroy(&tf->links);
    vxr_key_table_destroy(&tf->edges);
}

vxr_status vxr_tf_survey_add_frame(vxr_tf_survey *tf, vxr_span name, vxr_frame_id **frame)
{
    VXR_TRY(vxr_check_ros_name(name));
    *frame = vxr_key_table_add(&tf->frames, name, sizeof **frame);
    return *frame ? vxr_check_ros_count(tf->frames.count - 1, "tf frames") : VXR_ERROR_MEMORY;
}

vxr_status vxr_tf_survey_add_space(vxr_tf_survey *tf, const char *topic, vxr_message_kind kind,
                                   vxr_tf_space **space)
{
    const bool is_tf = vxr_kind_is_tf(kind);
    const vxr_span name = is_tf ? vxr_span_of("") : VXR_KEY(-1, (int64_t)tf->spaces.count);
    *space = vxr_key_table_add(&tf->spaces, name, sizeof **space);
    if (!*space)
        return VXR_ERROR_MEMORY;
    (*space)->is_tf = is_tf;
    if (!(*space)->topic)
        (*space)->topic = topic;
    return VXR_OK;
}

#define LINK_KEY(space, child) VXR_KEY((space)->name.number, (child)->name.number)
#define EDGE_KEY(link, parent, message)                                                            \
    VXR_KEY((link)->key.number, (parent)->name.number, (message)->kind == VXR_MESSAGE_STATIC_TF)

vxr_tf_link *vxr_tf_survey_link(const vxr_tf_survey *tf, const vxr_tf_space *space,
                                const vxr_frame_id *child)
{
    return vxr_key_table_find(&tf->links, LINK_KEY(space, child));
}

vxr_tf_edge *vxr_tf_survey_edge(const vxr_tf_survey *tf, const vxr_tf_space *space,
                                const vxr_ros_message *message, const vxr_transform *transform)
{
    const vxr_frame_id *parent = vxr_key_table_find(&tf->frames, transform->header.frame);
    const vxr_frame_id *child = vxr_key_table_find(&tf->frames, transform->child);
    const vxr_tf_link *link = parent && child ? vxr_tf_survey_link(tf, space, child) : NULL;
    return link ? vxr_key_table_find(&tf->edges, EDGE_KEY(link, parent, message)) : NULL;
}

static vxr_tf_link *add_link(vxr_tf_survey *tf, vxr_tf_space *space, vxr_frame_id *child)
{
    vxr_tf_link *link = vxr_key_table_add(&tf->links, LINK_KEY(space, child), sizeof *link);
    if (link && !link->child) {
        *link = (vxr_tf_link){link->key, space, child, child->links, space->links};
        child->links = space->links = link;
    }
    return link;
}

static vxr_status add_edge(vxr_tf_survey *tf, vxr_tf_space *space, const vxr_ros_message *message,
                           const vxr_transform *transform, vxr_tf_edge **added)
{
    vxr_frame_id *parent, *child;
    VXR_TRY(vxr_tf_survey_add_frame(tf, transform->header.frame, &parent));
    VXR_TRY(vxr_tf_survey_add_frame(tf, transform->child, &child));
    VXR_TRY(vxr_check_ros_count(tf->edges.count, "pairs of tf frames"));
    vxr_tf_link *link = add_link(tf, space, child);
    vxr_tf_edge *edge =
        link ? vxr_key_table_add(&tf->edges, EDGE_KEY(link, parent, message), sizeof *edge) : NULL;
    if (!edge)
        return VXR_ERROR_MEMORY;
    *edge = (vxr_tf_edge){edge->key, link, parent, message->kind == VXR_MESSAGE_STATIC_TF};
    *(link->last_edge ? &link->last_edge->next : &link->edges) = edge;
    *added = link->last_edge = edge;
    return VXR_OK;
}

static bool poses_differ(const vxr_pose *a, const vxr_pose *b)
{
    for (int i = 0; i < 12; i++)
        if (a->matrix[i / 4][i % 4] != b->matrix[i / 4][i % 4])
            return true;
    return false;
}

vxr_status vxr_tf_survey_add(vxr_tf_survey *tf, vxr_tf_space *space, const vxr_ros_message *message,
                             const vxr_transform *transform)
{
    if (space->is_tf && !vxr_transform_joins_two_frames(transform))
        return VXR_OK;
    vxr_tf_edge *edge = vxr_tf_survey_edge(tf, space, message, transform);
    if (!edge)
        VXR_TRY(add_edge(tf, space, message, transform, &edge));
    edge->invalid += !transform->is_valid;
    if (!transform->is_valid)
        return VXR_OK;

    edge->last =
        (vxr_tf_sample){transform->header.time, message->received, .pose = transform->pose};
    if (edge->stamps.count == 0)
        edge->first = edge->last;
    edge->varies |= poses_differ(&edge->first.pose, &edge->last.pose);
    vxr_stamps_add(&edge->stamps, transform->header.time);
    if (!edge->is_static)
        vxr_stamps_add(&edge->link->stamps, transform->header.time);
    return VXR_OK;
}

/* A static edge is dated by when it was received, and a timed one by its stamps. */
static double date_of(const vxr_tf_edge *edge, vxr_tf_moment moment)
{
    return edge->is_static ? moment.received : moment.time;
}

static double start_of(const vxr_tf_edge *edge)
{
    return date_of(edge, (vxr_tf_moment){edge->stamps.first, edge->first.received});
}

static double end_of(const vxr_tf_edge *edge)
{
    return date_of(edge, (vxr_tf_moment){edge->stamps.last, edge->last.received});
}

/* Among a link's edges of one kind. */
static void narrow_edges(vxr_tf_link *link, bool is_static, vxr_tf_moment first, vxr_tf_moment last)
{
    const vxr_tf_edge *opening = NULL; /* the last to start before the first frame */
    for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next)
        if (edge->is_static == is_static && edge->stamps.count &&
            start_of(edge) <= date_of(edge, first) &&
            (!opening || start_of(edge) >= start_of(opening)))
            opening = edge;
    for (vxr_tf_edge *edge = link->edges; edge; edge = edge->next) {
        edge->is_unused |= edge->stamps.count == 0;
        if (opening && edge != opening && edge->is_static == is_static)
            edge->is_unused |= end_of(edge) <= start_of(opening) ||
                               (is_static && start_of(edge) > date_of(edge, last));
    }
}

void vxr_tf_survey_narrow(vxr_tf_survey *tf, vxr_tf_moment first, vxr_tf_moment last)
{
    for (size_t i = 0; i < tf->links.count; i++) {
        vxr_tf_link *link = tf->links.records[i];
        if (link->space->is_tf) {
            narrow_edges(link, true, first, last);
            narrow_edges(link, false, first, last);
            vxr_tf_link_drop_unused(link);
        }
    }
}

void vxr_tf_link_drop_unused(vxr_tf_link *link)
{
    bool has_others = false;
    for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next)
        has_others |= !edge->is_unused;
    for (vxr_tf_edge **at = &link->edges; *at;) {
        (*at)->is_unused &= has_others;
        if ((*at)->is_unused)
            *at = (*at)->next;
        else
            at = &(*at)->next;
    }
}

bool vxr_tf_link_moves(const vxr_tf_link *link)
{
    const vxr_tf_edge *first = link->edges;
    bool is_timed = false, differs = false;
    for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next) {
        is_timed |= !edge->is_static;
        differs |= edge->varies || edge->parent != first->parent ||
                   poses_differ(&edge->first.pose, &first->first.pose);
    }
    return is_timed && differs;
}

vxr_edge_label vxr_label_edge(const vxr_tf_edge *edge)
{
    vxr_edge_label label;
    if (edge->link->space->is_tf)
        snprintf(label.text, sizeof label.text, "tf from \"%s\" to \"%s\"",
                 VXR_FRAME_NAME(edge->parent), VXR_FRAME_NAME(edge->link->child));
    else
        snprintf(label.text, sizeof label.text, "%s", edge->link->space->topic);
    return label;
}
