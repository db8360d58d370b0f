/* A simulated recording through the command, against OctoMap itself. It needs no data. */
#include "against_octomap.h"
#include "support/test.h"

static void overlaps_octomap(void **unused)
{
    (void)unused;
    const test_outcome outcome =
        test_shell("voxrig simulate -o room --cameras 1 --frames 16 --rate 2 --size 160x120 && "
                   "voxrig map room/depth0 -o ours.vxm");
    if (outcome.status)
        fail_msg("%s", outcome.err);
    assert_overlaps_octomap(test_path("ours.vxm"), test_path("room/depth0"), NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlaps_octomap),
    };
    return test_main(tests);
}
