/* Only the plan is read, so no file that an input names is ever opened. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "io/player/plan.h"

void fuzz_input(const uint8_t *data, size_t size)
{
    vxr_rig_plan plan = {0};
    if (vxr_rig_plan_read(&plan, fuzz_file("rig.yaml", data, size)) == VXR_OK) {
        fuzz_require(plan.entry_count > 0);
        for (const vxr_rig_entry *e = plan.entries; e < plan.entries + plan.entry_count; e++)
            fuzz_require(e->setup.paths[0] && (!e->is_mounted || !vxr_pose_check(&e->mounting)));
    } else {
        fuzz_require(strstr(vxr_message(), "rig.yaml"));
    }
    vxr_rig_plan_destroy(&plan);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("map: {}\ncameras: [{}]\n");
    fuzz_seed_text("map: {voxel: 0.05, max_memory: 512M, hit: 0.7}\n"
                   "poses: rig.yaml\n"
                   "cameras:\n"
                   "  - name: front\n"
                   "    recording: .\n"
                   "    topics: [/a, /b]\n"
                   "    mounting: {position: [1, 2, 3], rpy: [0, 0.5, 1], axes: ros}\n"
                   "    filters: &chain [median: 5x3, range: [1, 2], decimate: 2, flying]\n"
                   "  - left: .\n"
                   "    right: .\n"
                   "    calibration: [a, b]\n"
                   "    speckle: off\n"
                   "    filters: *chain\n");
    fuzz_seed_text("cameras:\n"
                   "  - frames: '-'\n"
                   "    side_by_side: true\n"
                   "    size: [64, 48]\n"
                   "    intrinsics: [60, 60, 16, 12]\n"
                   "    when_full: drop\n"
                   "    mounting: [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]\n"
                   "    filters:\n"
                   "      - temporal: {alpha: 0.5, persistence: 3}\n"
                   "      - fill: {from: left}\n"
                   "      - spatial\n");
}
