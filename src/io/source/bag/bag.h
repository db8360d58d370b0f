/* A bag's messages in the order of its files, whatever the container. */
#ifndef VXR_IO_BAG_BAG_H
#define VXR_IO_BAG_BAG_H

#include <voxrig/io/recording.h>

#include "io/formats/files/files.h"
#include "io/ros/key_table.h"
#include "io/ros/message.h"
#include "part.h"

typedef struct vxr_bag_topic {
    char *name;
    char *type; /* "sensor_msgs/Image", without ROS 2's "/msg" */
    vxr_encoding encoding;
    vxr_message_kind kind;
} vxr_bag_topic;

typedef struct vxr_bag_place {
    size_t part;
    vxr_spot spot;
} vxr_bag_place;

/* Its data last until the bag's next message. */
typedef struct vxr_bag_message {
    int topic; /* -1 at the end */
    vxr_ros_message ros;
    vxr_bag_place place;
} vxr_bag_message;

typedef struct vxr_bag {
    vxr_paths files;
    int threads;
    bool skip_bad;
    vxr_option_namer *namer;
    vxr_listener listener;
    const char *layout;
    bool cut_off;
    vxr_bag_topic *topics; /* those met so far */
    size_t topic_count, topic_capacity;
    vxr_key_table topic_keys; /* numbered as they are */

    size_t current; /* of the files */
    vxr_part part;
    vxr_key_table channels, schemas; /* by the current file's own numbers */
    uint64_t bytes_before, bytes;    /* of the files before the current one, and of all */

    vxr_part revisited; /* for vxr_bag_fetch */
    size_t revisited_index;
    vxr_blob unpacked;
} vxr_bag;

/* After a failure, the bag still needs closing. It must stay where it is. */
vxr_status vxr_bag_open(vxr_bag *bag, const char *path, const vxr_recording_options *options);
void vxr_bag_close(vxr_bag *bag);

/* Starts again; the second time there are no warnings. */
void vxr_bag_rewind(vxr_bag *bag);
vxr_status vxr_bag_next(vxr_bag *bag, vxr_bag_message *message);

/* Undoes the compression of single messages. That is left until a message is wanted. Under
 * skip_bad, one that is damaged is counted, and loses its kind. */
vxr_status vxr_bag_unpack(vxr_bag *bag, vxr_bag_message *message);

/* Gives an earlier message its data again, unpacked, without disturbing vxr_bag_next. */
vxr_status vxr_bag_fetch(vxr_bag *bag, vxr_bag_message *message);

/* How many of bag->bytes have been read. */
uint64_t vxr_bag_progress(const vxr_bag *bag);

/* The files of the bag at `path`: a file, a folder or a metadata.yaml (bag_files.c). After a
 * failure they still need destroying. */
vxr_status vxr_bag_list_files(const char *path, vxr_paths *files);

#endif
