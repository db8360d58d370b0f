/* Times that repeat, jump or go back, among a folder's images. */
#include <stdlib.h>

#include "folder.h"

/* A gap is a jump if it is this many usual intervals long, and this many seconds. */
static const double jump_intervals = 1000, jump_seconds = 60;

/* Whether the rows from `at` on cover times that those before it have covered already. One row that
 * is out of place, or two lists that were joined the wrong way round, do not. */
static bool starts_again(const vxr_folder *folder, size_t at)
{
    const vxr_listed_image *images = folder->images;
    size_t first = at - 1, last = at;
    while (first > 0 && images[first - 1].time < images[first].time &&
           images[first - 1].time >= images[at].time)
        first--;
    while (last + 1 < folder->count && images[last + 1].time > images[last].time &&
           images[last + 1].time <= images[at - 1].time)
        last++;
    return first < at - 1 && last > at && images[last].time >= images[first].time;
}

void vxr_folder_find_step_back(vxr_folder *folder)
{
    size_t descents = 0, found = 0;
    for (size_t i = 1; i < folder->count; i++) {
        if (folder->images[i].time >= folder->images[i - 1].time)
            continue;
        descents++;
        if (!found && starts_again(folder, i))
            found = i;
    }
    /* With many descents, the rows are just in no order. */
    if (found && descents <= 1 + folder->count / 20) {
        folder->step_back_path = folder->images[found].path;
        folder->step_back = folder->images[found - 1].time - folder->images[found].time;
    }
}

static void check_repeats(const vxr_folder *folder, vxr_listener listener)
{
    size_t repeats = 0;
    const vxr_listed_image *first = NULL;
    for (size_t i = 1; i < folder->count; i++)
        if (folder->images[i].time == folder->images[i - 1].time && repeats++ == 0)
            first = &folder->images[i];
    if (first)
        vxr_warn(
            listener,
            "%zu of the %zu images of %s have the time of the one before, and so its pose; the "
            "first is %s, at %.6f s%s",
            repeats, folder->count, folder->root, first->path, first->time,
            2 * repeats > folder->count ? ". Have the times lost digits?" : "");
}

static int compare_doubles(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static vxr_status check_jumps(const vxr_folder *folder, vxr_listener listener)
{
    const size_t count = folder->count - 1;
    double *gaps = vxr_alloc(count, sizeof *gaps, "the images' times");
    if (!gaps)
        return VXR_ERROR_MEMORY;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        gaps[i] = folder->images[i + 1].time - folder->images[i].time;
        longest = gaps[i] > gaps[longest] ? i : longest;
    }
    const double jump = gaps[longest];
    qsort(gaps, count, sizeof *gaps, compare_doubles);
    const double usual = gaps[(count - 1) / 2];
    vxr_free(gaps);
    if (usual > 0 && jump > jump_intervals * usual && jump > jump_seconds)
        vxr_warn(listener, "the time jumps by %.6g s from %s to %s, where frames are %.3g s apart",
                 jump, folder->images[longest].path, folder->images[longest + 1].path, usual);
    return VXR_OK;
}

vxr_status vxr_folder_check_times(const vxr_folder *folder, vxr_listener listener)
{
    if (!folder->timed || folder->count < 2)
        return VXR_OK;
    if (folder->step_back_path)
        vxr_warn(
            listener,
            "the time goes back by %.3g s at %s, so two stretches of the recording share their "
            "times and may get each other's poses; map them apart",
            folder->step_back, folder->step_back_path);
    check_repeats(folder, listener);
    return check_jumps(folder, listener);
}
