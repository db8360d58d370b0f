/* Which frames a bag's tf and pose topics place in which, over its whole length.
 *
 * A *space* is the tf topics of one namespace, or one pose topic. A *link* is all that a space
 * says about one child, and has an *edge* for each parent that it gives, static or timed. */
#ifndef VXR_IO_BAG_TF_SURVEY_H
#define VXR_IO_BAG_TF_SURVEY_H

#include "clock_record.h"
#include "io/ros/frame_roles.h"
#include "io/ros/key_table.h"

typedef struct vxr_tf_link vxr_tf_link;
typedef struct vxr_tf_edge vxr_tf_edge;

typedef struct vxr_frame_id {
    vxr_keyed name;
    vxr_tf_link *links; /* that place it */
    vxr_frame_role role;
    bool has_optical_child;
} vxr_frame_id;

typedef struct vxr_tf_space {
    vxr_keyed name;
    const char *topic; /* of its timed transforms, if it has any */
    bool is_tf, has_timed;
    bool has_sensors; /* topics of readings lie in this namespace */
    vxr_tf_link *links;
    /* A pose topic's, once the survey is concluded. */
    const struct vxr_tf_space *home; /* the namespace that it lies in, or NULL */
    const struct vxr_tf_space *next_of_poses;
} vxr_tf_space;

struct vxr_tf_link {
    vxr_keyed key;
    const vxr_tf_space *space;
    const vxr_frame_id *child;
    vxr_tf_link *next_of_child, *next_of_space;
    vxr_tf_edge *edges, *last_edge; /* in the order that they appear */
    vxr_stamps stamps;              /* of its timed transforms */
    vxr_clock_record clock;
};

struct vxr_tf_edge {
    vxr_keyed key;
    vxr_tf_link *link;
    const vxr_frame_id *parent;
    bool is_static;
    vxr_tf_edge *next;
    vxr_stamps stamps;
    vxr_tf_sample first,
        last; /* in the bag's order; with no parents, and the link's count as serial */
    bool varies;
    bool may_move;  /* live: a body that has stood still in its world so far */
    double changed; /* when the last change was received */
    double travel;  /* the furthest that the child gets from its first place, in metres */
    vxr_pose before_last;
    uint64_t zigzags;      /* jumps away and straight back */
    uint64_t restatements; /* of a time, with another pose */
    const vxr_tf_edge *next_traveller;
    uint64_t invalid; /* transforms that were no poses, and are not counted in the stamps */
    bool is_unused;   /* set later, if no frame's pose is to depend on it */
};

typedef struct vxr_tf_survey {
    vxr_key_table frames, spaces, links, edges;
    /* Once the survey is concluded. */
    const vxr_tf_space *pose_spaces;
    const vxr_tf_edge *travellers; /* along which a body moves about, and does not just turn */
} vxr_tf_survey;

void vxr_tf_survey_destroy(vxr_tf_survey *tf);

vxr_status vxr_tf_survey_add_frame(vxr_tf_survey *tf, vxr_chars name, vxr_frame_id **frame);

/* The space of a tf or pose topic, whose name must outlive it. */
vxr_status vxr_tf_survey_add_space(vxr_tf_survey *tf, const char *topic, vxr_message_kind kind,
                                   vxr_tf_space **space);

vxr_status vxr_tf_survey_add(vxr_tf_survey *tf, vxr_tf_space *space, const vxr_ros_message *message,
                             const vxr_transform *transform);

/* More may be added afterwards. Concluding again brings back the edges that were dropped. */
void vxr_tf_survey_conclude(vxr_tf_survey *tf);

/* These give NULL for what is not there. */

/* The nearest namespace with tf topics that holds a topic, or that holds another namespace. */
vxr_tf_space *vxr_tf_survey_namespace(const vxr_tf_survey *tf, vxr_chars name);

/* The edge with the most poses among a pose topic's. */
const vxr_tf_edge *vxr_tf_space_main_edge(const vxr_tf_space *space);

/* An edge that is published all the while that another of the link's is. */
const vxr_tf_edge *vxr_tf_link_rival(const vxr_tf_link *link);

vxr_tf_link *vxr_tf_survey_link(const vxr_tf_survey *tf, const vxr_tf_space *space,
                                const vxr_frame_id *child);
vxr_tf_edge *vxr_tf_survey_edge(const vxr_tf_survey *tf, const vxr_tf_space *space,
                                const vxr_ros_message *message, const vxr_transform *transform);

/* Drops the edges that another replaces before the sensors' first frame, and the static ones that
 * come only after their last. */
void vxr_tf_survey_narrow(vxr_tf_survey *tf, vxr_tf_moment first, vxr_tf_moment last);

/* Takes the edges that are marked unused off a link's list, unless it has no others. */
void vxr_tf_link_drop_unused(vxr_tf_link *link);

/* Whether its timed transforms ever place the child differently. */
bool vxr_tf_link_moves(const vxr_tf_link *link);

double vxr_pose_distance(const vxr_pose *a, const vxr_pose *b);

#define VXR_FRAME_NAME(frame) (vxr_word_of((frame)->name.key).text)

/* For messages: the pose topic, or the two frames. */
typedef struct vxr_edge_label {
    char text[400];
} vxr_edge_label;

vxr_edge_label vxr_label_edge(const vxr_tf_edge *edge);

#endif
