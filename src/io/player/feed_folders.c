/* A stereo pair's two folders of images. The left one has the times and the poses. */
#include <math.h>

#include <voxrig/io/image_file.h>

#include "feed.h"

/* In seconds: two views further apart than this are no pair. */
static const double same_time = 0.002;

static vxr_status open_view(vxr_rig_feed *feed, int view, vxr_pixels *first)
{
    const vxr_rig_entry *entry = feed->entry;
    const vxr_recording_options *options =
        view == 0 ? &entry->recording : VXR_OPTIONS(vxr_recording_options, .is_static = true);
    VXR_TRY(vxr_image_list_create(&feed->lists[view], entry->paths[view], options));
    if (feed->lists[view]->count == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s has no images", entry->paths[view]);
    return vxr_image_file_read(feed->lists[view]->images[0].path, first);
}

static vxr_status check_lists(const vxr_rig_feed *feed)
{
    const vxr_rig_entry *entry = feed->entry;
    const vxr_image_list *left = feed->lists[0], *right = feed->lists[1];
    if (!left->has_poses)
        return vxr_yaml_fail(entry->path_nodes[0],
                             "left has no poses; add `poses: FILE`, or `static: true`");
    if (left->count != right->count && !(left->timed && right->timed))
        return vxr_yaml_fail(entry->path_nodes[1],
                             "right has %zu images and left has %zu, and they have no times to "
                             "pair them by",
                             right->count, left->count);
    return VXR_OK;
}

static vxr_status open_feed(vxr_rig_feed *feed)
{
    VXR_TRY(vxr_rig_feed_read_calibration(feed));
    for (int view = 0; view < 2; view++)
        VXR_TRY(vxr_yaml_blame(feed->entry->path_nodes[view],
                               open_view(feed, view, &feed->spares[view].planes[0])));
    VXR_TRY(check_lists(feed));
    feed->total = feed->lists[0]->count;
    return vxr_rig_feed_fit(feed, &feed->spares[0].planes[0], &feed->spares[1].planes[0]);
}

/* By time if both folders have times, since either may have lost frames; otherwise by position. */
static const vxr_listed_image *find_partner(vxr_rig_feed *feed, size_t index)
{
    const vxr_image_list *left = feed->lists[0], *right = feed->lists[1];
    if (!left->timed || !right->timed)
        return &right->images[index];
    const double time = left->images[index].time;
    const vxr_listed_image *last = &right->images[right->count - 1];
    const vxr_listed_image *nearest = &right->images[feed->next_right];
    while (nearest < last && fabs(nearest[1].time - time) <= fabs(nearest->time - time))
        nearest++;
    feed->next_right = (size_t)(nearest - right->images);
    return fabs(nearest->time - time) <= same_time ? nearest : NULL;
}

static vxr_status push_pair(vxr_rig_feed *feed, const vxr_listed_image *left,
                            const vxr_listed_image *right, const vxr_rig_buffer **buffer)
{
    VXR_TRY(vxr_rig_acquire(feed->cameras[0], buffer));
    VXR_TRY(vxr_image_file_read_into(left->path, &(*buffer)->pixels[0]));
    VXR_TRY(vxr_image_file_read_into(right->path, &(*buffer)->pixels[1]));
    return vxr_rig_submit(feed->cameras[0], buffer, left->time + feed->entry->time_offset,
                          feed->entry->follows_rig ? NULL : &left->pose);
}

static vxr_status step(vxr_rig_feed *feed, bool *has_ended)
{
    if ((*has_ended = feed->next == feed->total))
        return VXR_OK;
    const vxr_listed_image *left = &feed->lists[0]->images[feed->next];
    const vxr_listed_image *right = find_partner(feed, feed->next++);
    if (!right || !left->posed) {
        if (feed->skipped++ == 0)
            vxr_warn(feed->entry->recording.listener, "%s has no %s; such frames are skipped",
                     left->path, right ? "pose" : "right image within 2 ms of it");
        return VXR_OK;
    }
    const vxr_rig_buffer *buffer = NULL;
    const vxr_status status = push_pair(feed, left, right, &buffer);
    vxr_rig_discard(feed->cameras[0], &buffer);
    return status;
}

const vxr_rig_feed_kind vxr_rig_feed_folders = {open_feed, vxr_rig_feed_describe, step};
