#include "against_octomap.h"

#include <voxrig/io/map_file.h>

#include "octomap_peer.h"
#include "support/test.h"

void assert_overlaps_octomap(const char *map_path, const char *folder, const char *intrinsics)
{
    vxr_snapshot *ours = NULL;
    vxr_recording *recording = NULL;
    assert_ok(vxr_map_file_read(map_path, &ours, NULL));
    assert_ok(vxr_recording_open(&recording, folder,
                                 VXR_OPTIONS(vxr_recording_options, .calibration = intrinsics)));
    octomap_peer *theirs = octomap_peer_create(0.05);
    for (;;) {
        const vxr_recorded_frame *frame;
        assert_ok(vxr_recording_next(recording, &frame));
        if (!frame)
            break;
        octomap_peer_add(theirs, vxr_recording_sensor(recording, 0), frame, 5);
    }
    const double occupied = octomap_peer_overlap(theirs, ours, true);
    const double free_space = octomap_peer_overlap(theirs, ours, false);
    print_message("%s: IoU %.6f occupied, %.6f free\n", folder, occupied, free_space);
    assert_true(occupied >= 0.999 && free_space >= 0.999);
    vxr_recording_close(&recording);
    vxr_snapshot_destroy(&ours);
    octomap_peer_destroy(theirs);
}
