/* A drive among the simulator's traffic, cut down to be quick. bench_moving has longer ones.
 *
 * The frames and the map are the same bits everywhere, so the thin margin cannot flake. */
#include "scores.h"
#include "support/test.h"

static void the_saved_map_keeps_what_is_still_and_loses_what_moves(void **state)
{
    (void)state;
    const stage_plan plan = {
        LIDAR, .map.voxel = 0.1, .rays.max_range = 20,
        .sim = {.scene = VXR_SIM_STREET, .columns = 720, .people = 6, .traffic = true}};
    const street_score score = score_street(test_device(), &plan, 50);
    print_message("%zu moving points: %.2f%% obstacles, %.2f%% lost; %.2f%% of the still kept\n",
                  score.moving, 100 * score.obstacles, 100 * score.moving_lost,
                  100 * score.still_kept);
    assert_true(score.moving > 20000);
    assert_true(score.obstacles > 0.999);
    assert_true(score.still_kept >= 0.98);
    assert_true(score.moving_lost >= 0.98);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_saved_map_keeps_what_is_still_and_loses_what_moves),
    };
    return test_main(tests);
}
