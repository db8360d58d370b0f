#include "tf_survey.h"

#include <math.h>
#include <stdio.h>

#include "io/formats/files/files.h"

/* Metres. What moves less may be a joint, or noise. */
static const double least_travel = 0.05;

void vxr_tf_survey_destroy(vxr_tf_survey *tf)
{
    for (size_t i = 0; i < tf->links.count; i++)
        vxr_clock_record_destroy(&((vxr_tf_link *)tf->links.records[i])->clock);
    vxr_key_table_destroy(&tf->frames);
    vxr_key_table_destroy(&tf->spaces);
    vxr_key_table_destroy(&tf->links);
    vxr_key_table_destroy(&tf->edges);
}

vxr_status vxr_tf_survey_add_frame(vxr_tf_survey *tf, vxr_chars name, vxr_frame_id **frame)
{
    VXR_TRY(vxr_check_ros_name(name));
    if (!vxr_key_table_find(&tf->frames, name))
        VXR_TRY(vxr_check_ros_count(tf->frames.count, "tf frames"));
    vxr_frame_id *added = vxr_key_table_add(&tf->frames, name, sizeof *added);
    if (!added)
        return VXR_ERROR_MEMORY;
    *frame = added;
    return VXR_OK;
}

/* "a/" for /a/tf and /a/tf_static, and "" for /tf. A topic with another name, such as /tf_old, is a
 * namespace that holds nothing else. */
static vxr_chars namespace_of_tf(const char *topic)
{
    vxr_chars name = vxr_chars_of(topic + (*topic == '/'));
    const char *last_part = vxr_path_name(name.start);
    if (strcmp(last_part, "tf") == 0 || strcmp(last_part, "tf_static") == 0)
        name.length -= strlen(last_part);
    else if (name.length > 7 && strcmp(name.start + name.length - 7, "_static") == 0)
        name.length -= 7;
    return name;
}

vxr_tf_space *vxr_tf_survey_namespace(const vxr_tf_survey *tf, vxr_chars name)
{
    if (name.length && *name.start == '/')
        name = (vxr_chars){name.start + 1, name.length - 1};
    vxr_tf_space *space = NULL;
    while (!space && name.length--)
        if (name.length == 0 || name.start[name.length - 1] == '/')
            space = vxr_key_table_find(&tf->spaces, name);
    return space;
}

vxr_status vxr_tf_survey_add_space(vxr_tf_survey *tf, const char *topic, vxr_message_kind kind,
                                   vxr_tf_space **space)
{
    const bool is_tf = vxr_kind_is_tf(kind);
    const vxr_chars name = is_tf ? namespace_of_tf(topic) : VXR_KEY(-1, (int64_t)tf->spaces.count);
    *space = vxr_key_table_add(&tf->spaces, name, sizeof **space);
    if (!*space)
        return VXR_ERROR_MEMORY;
    (*space)->is_tf = is_tf;
    (*space)->has_timed |= kind == VXR_MESSAGE_TF;
    if (!(*space)->topic || kind == VXR_MESSAGE_TF)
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

static void append_edge(vxr_tf_edge *edge)
{
    vxr_tf_link *link = edge->link;
    *(link->last_edge ? &link->last_edge->next : &link->edges) = edge;
    link->last_edge = edge;
    edge->next = NULL;
    edge->is_unused = false;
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
    append_edge(*added = edge);
    return VXR_OK;
}

static bool poses_differ(const vxr_pose *a, const vxr_pose *b)
{
    for (int i = 0; i < 12; i++)
        if (a->matrix[i / 4][i % 4] != b->matrix[i / 4][i % 4])
            return true;
    return false;
}

double vxr_pose_distance(const vxr_pose *a, const vxr_pose *b)
{
    double squares = 0;
    for (int axis = 0; axis < 3; axis++)
        squares += pow(a->matrix[axis][3] - b->matrix[axis][3], 2);
    return sqrt(squares);
}

static void note_sample(vxr_tf_edge *edge, const vxr_tf_sample *sample)
{
    if (edge->stamps.count == 0) {
        edge->first = edge->last = *sample;
        edge->before_last = sample->pose;
    }
    if (poses_differ(&edge->last.pose, &sample->pose)) {
        const double jump = vxr_pose_distance(&edge->last.pose, &sample->pose);
        edge->varies = true;
        edge->changed = sample->received;
        edge->travel = fmax(edge->travel, vxr_pose_distance(&edge->first.pose, &sample->pose));
        edge->zigzags += jump > least_travel && sample->received >= edge->last.received &&
                         sample->time - edge->last.time < VXR_TF_SLOW_INTERVAL &&
                         vxr_pose_distance(&edge->before_last, &sample->pose) < jump / 4;
        edge->restatements += sample->time == edge->last.time;
    }
    edge->before_last = edge->last.pose;
    edge->last = *sample;
    vxr_stamps_add(&edge->stamps, sample->time);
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

    vxr_tf_link *link = edge->link;
    const vxr_tf_moment moment = {transform->header.time, message->received};
    note_sample(edge, &(vxr_tf_sample){moment.time, moment.received, .pose = transform->pose,
                                       .serial = link->stamps.count});
    if (edge->is_static)
        return VXR_OK;
    vxr_stamps_add(&link->stamps, moment.time);
    return vxr_clock_record_add(&link->clock, moment);
}

static void restore_edges(vxr_tf_survey *tf)
{
    for (size_t i = 0; i < tf->links.count; i++)
        ((vxr_tf_link *)tf->links.records[i])->last_edge = NULL;
    for (size_t i = 0; i < tf->edges.count; i++)
        append_edge(tf->edges.records[i]);
}

/* The lists are built from their ends, and so come in the bag's order. */
void vxr_tf_survey_conclude(vxr_tf_survey *tf)
{
    restore_edges(tf);
    tf->pose_spaces = NULL;
    tf->travellers = NULL;
    for (size_t i = 0; i < tf->frames.count; i++) {
        vxr_frame_id *frame = tf->frames.records[i];
        frame->role = vxr_frame_role_of(frame->name.key.start);
    }
    for (size_t i = tf->spaces.count; i-- > 0;) {
        vxr_tf_space *space = tf->spaces.records[i];
        if (space->is_tf)
            continue;
        space->home = vxr_tf_survey_namespace(tf, vxr_chars_of(space->topic));
        space->next_of_poses = tf->pose_spaces;
        tf->pose_spaces = space;
    }
    for (size_t i = tf->edges.count; i-- > 0;) {
        vxr_tf_edge *edge = tf->edges.records[i];
        vxr_frame_id *parent = tf->frames.records[edge->parent->name.number];
        /* Its z axis is the parent's x axis. */
        parent->has_optical_child |=
            edge->link->child->role == VXR_ROLE_OPTICAL && edge->first.pose.matrix[0][2] > 0.9;
        if (!edge->is_static && (edge->varies || edge->may_move) &&
            (edge->travel > least_travel || vxr_role_is_world(parent->role))) {
            edge->next_traveller = tf->travellers;
            tf->travellers = edge;
        }
    }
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
        differs |= edge->varies || edge->may_move || edge->parent != first->parent ||
                   poses_differ(&edge->first.pose, &first->first.pose);
    }
    return is_timed && differs;
}

/* Each goes on all through a time that is well beyond the pauses of both. */
static bool run_together(const vxr_stamps *a, const vxr_stamps *b)
{
    const double pause = fmax(a->longest_step, b->longest_step);
    return pause <= 1.5 && fmin(a->last, b->last) - fmax(a->first, b->first) > 2 * pause;
}

const vxr_tf_edge *vxr_tf_link_rival(const vxr_tf_link *link)
{
    const vxr_tf_edge *busiest = NULL;
    for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next)
        if (!edge->is_static && (!busiest || edge->stamps.count > busiest->stamps.count))
            busiest = edge;
    for (const vxr_tf_edge *edge = link->edges; busiest && edge; edge = edge->next)
        if (!edge->is_static && edge != busiest && run_together(&edge->stamps, &busiest->stamps))
            return edge;
    return NULL;
}

const vxr_tf_edge *vxr_tf_space_main_edge(const vxr_tf_space *space)
{
    const vxr_tf_edge *best = NULL;
    for (const vxr_tf_link *link = space->links; link; link = link->next_of_space)
        for (const vxr_tf_edge *edge = link->edges; edge; edge = edge->next)
            if (!best || edge->stamps.count > best->stamps.count)
                best = edge;
    return best;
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
