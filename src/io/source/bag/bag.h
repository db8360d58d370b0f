/* A bag's messages in the order of its files, whatever the container. */
#ifndef VXR_IO_BAG_BAG_H
#define VXR_IO_BAG_BAG_H

#include "io/formats/files/files.h"
#include "part.h"

/* The most topics, channels in a file, or tf frames; and the longest name of one. */
#define VXR_MAX_BAG_NAMES 10000
#define VXR_MAX_BAG_NAME_BYTES 1000

typedef enum vxr_encoding {
    VXR_ENCODING_OTHER = 0,
    VXR_ENCODING_ROS1,
    VXR_ENCODING_CDR,
} vxr_encoding;

typedef struct vxr_bag_topic {
    char *name;
    char *type; /* "sensor_msgs/Image", without ROS 2's "/msg" */
    vxr_encoding encoding;
} vxr_bag_topic;

typedef struct vxr_bag_place {
    size_t part;
    vxr_spot spot;
} vxr_bag_place;

/* Its data last until the bag's next message. */
typedef struct vxr_bag_message {
    int topic; /* -1 at the end */
    vxr_encoding encoding;
    double time; /* when it was recorded */
    vxr_span data;
    vxr_bag_place place;
} vxr_bag_message;

/* What a file's own numbers stand for. */
typedef struct vxr_bag_id {
    vxr_record_kind kind;
    uint64_t id;
    int topic;
    char *type;
} vxr_bag_id;

typedef struct vxr_bag {
    vxr_paths files;
    int threads;
    vxr_listener listener;
    const char *layout;
    bool cut_off;
    vxr_bag_topic *topics; /* those met so far */
    size_t topic_count, topic_capacity;

    size_t current; /* of the files */
    vxr_part part;
    vxr_bag_id *ids;
    size_t id_count, id_capacity;
    uint64_t bytes_before, bytes; /* of the files before the current one, and of all */

    vxr_part revisited; /* for vxr_bag_fetch */
    size_t revisited_index;
    vxr_blob unpacked;
} vxr_bag;

/* After a failure, the bag still needs closing. It must stay where it is. */
vxr_status vxr_bag_open(vxr_bag *bag, const char *path, int threads, vxr_listener listener);
void vxr_bag_close(vxr_bag *bag);

/* Starts again; the second time there are no warnings. */
void vxr_bag_rewind(vxr_bag *bag);
vxr_status vxr_bag_next(vxr_bag *bag, vxr_bag_message *message);

/* Undoes the compression of single messages. That is left until a message is wanted. */
vxr_status vxr_bag_unpack(vxr_bag *bag, vxr_bag_message *message);

/* Gives an earlier message its data again, unpacked, without disturbing vxr_bag_next. */
vxr_status vxr_bag_fetch(vxr_bag *bag, vxr_bag_message *message);

/* How many of bag->bytes have been read. */
uint64_t vxr_bag_progress(const vxr_bag *bag);

/* Refuses one more of `what`, if there are as many as there may be. */
vxr_status vxr_bag_check_count(size_t count, const char *what);

/* Names go to terminals, and must not bring control codes there. */
static inline char vxr_printable(char c)
{
    return c >= ' ' && c <= '~' ? c : '?';
}

/* A name from a bag as a string that is safe to print. Free it with vxr_free. */
vxr_status vxr_bag_copy_name(vxr_span name, char **copy);

/* The files of the bag at `path`: a file, a folder or a metadata.yaml (bag_files.c). After a
 * failure they still need destroying. */
vxr_status vxr_bag_list_files(const char *path, vxr_paths *files);

#endif
