/* Real recordings through the command, against OctoMap itself. */
#include "against_octomap.h"
#include "base/processor.h"
#include "support/test.h"

typedef struct data_set {
    const char *folder, *intrinsics;
    int frames;
} data_set;

static const data_set sets[] = {
    {"7scenes_kitchen", NULL, 40},
    {"3dmatch_sample", NULL, 5},
    {"tum_fr1_rpy", "517.3,516.5,318.6,255.3", 31},
};

static test_outcome map(const data_set *set, const char *environment, const char *flags)
{
    const test_outcome outcome = test_shell(
        "%s voxrig map \"$DATA/%s\" %s %s --json %s", environment, set->folder,
        set->intrinsics ? "--intrinsics" : "", set->intrinsics ? set->intrinsics : "", flags);
    if (outcome.status)
        fail_msg("%s", outcome.err);
    return outcome;
}

static void overlaps_octomap(void **state)
{
    const data_set *set = *state;
    assert_int_equal(test_json_number(map(set, "", "-o ours.vxm").out, "frames"), set->frames);
    assert_overlaps_octomap(test_path("ours.vxm"), test_data_path(set->folder), set->intrinsics);
}

static void every_device_writes_the_same_bytes(void **unused)
{
    (void)unused;
    for (const data_set *set = sets; set < sets + 3; set++) {
        map(set, "", "-o tested.vxm");
        for (vxr_isa isa = VXR_ISA_BASELINE; isa <= vxr_processor_isa(); isa++) {
            map(set, test_format("VOXRIG_ISA=%s", vxr_isa_name(isa)),
                test_format("--device cpu --threads %d -o cpu.vxm", 2 * isa - 1));
            assert_true(test_files_equal(test_path("tested.vxm"), test_path("cpu.vxm")));
        }
    }
}

static void missing_intrinsics_are_asked_for(void **unused)
{
    (void)unused;
    const test_outcome outcome = test_shell("voxrig map \"$DATA/tum_fr1_rpy\" -o none.bt");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "--intrinsics");
    assert_contains(outcome.err, "fx,fy,cx,cy");
    assert_false(test_file_exists(test_path("none.bt")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(overlaps_octomap, (void *)&sets[0]),
        cmocka_unit_test_prestate(overlaps_octomap, (void *)&sets[1]),
        cmocka_unit_test_prestate(overlaps_octomap, (void *)&sets[2]),
        cmocka_unit_test(every_device_writes_the_same_bytes),
        cmocka_unit_test(missing_intrinsics_are_asked_for),
    };
    return test_has_data() ? test_main(tests) : TEST_SKIPPED;
}
