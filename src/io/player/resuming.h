/* Notices a recording that is played into a map which was made from it, so that its frames would
 * count twice. A saved map holds only the number of its frames. But if the recording's first frame
 * makes no voxel known that was unknown, the map has very likely had it. */
#ifndef VXR_IO_PLAYER_RESUMING_H
#define VXR_IO_PLAYER_RESUMING_H

#include "recording.h"

/* Starts zeroed. */
typedef struct vxr_resuming {
    const vxr_rig_plan *plan;
    uint64_t old_frames, old_voxels; /* of the map */
    uint64_t seen;                   /* frames of the recording */
    atomic_bool is_repeating;        /* and the listener has not heard yet */
} vxr_resuming;

/* Sets *is_wanted if the first frame must go into the map alone, and vxr_resuming_compare follow.
 */
vxr_status vxr_resuming_begin(vxr_resuming *resuming, const vxr_recording *recording,
                              vxr_stream *stream, vxr_map *map, bool *is_wanted);
vxr_status vxr_resuming_compare(vxr_resuming *resuming, vxr_stream *stream, vxr_map *map);

/* Takes each frame, on the rig's thread, as seconds after the recording's first. It warns at the
 * first frame that the map cannot have had. */
void vxr_resuming_see(vxr_resuming *resuming, double seconds);

/* Warns if that frame never came. */
void vxr_resuming_finish(vxr_resuming *resuming);

#endif
