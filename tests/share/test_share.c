/* Whatever happens to the maps, the machines and the network, the shared map ends as the merge. */
#include <math.h>
#include <string.h>

#include <voxrig/map_blocks.h>

#include "base/common.h"
#include "map/scenes.h"
#include "network.h"
#include "support/late.h"

static const vxr_voxel ORIGIN;
static const vxr_box EVERYWHERE = {{-INFINITY, -INFINITY, -INFINITY},
                                   {INFINITY, INFINITY, INFINITY}};

static int pick(network *net, int count)
{
    return test_random_between(&net->random, 0, count - 1);
}

static vxr_box random_box(network *net)
{
    vxr_box box = EVERYWHERE;
    const int axis = pick(net, 3);
    (pick(net, 2) ? box.low : box.high)[axis] = 0.5 * pick(net, 5) - 1;
    return box;
}

static void copy_whole(network *net, vxr_map *from, vxr_map *to)
{
    vxr_map_changes *all = NULL;
    assert_ok(vxr_map_changes_since(net->stream, from, 0, &all));
    assert_ok(vxr_map_apply_changes(net->stream, to, all));
    vxr_map_changes_destroy(&all);
}

static void look_around(network *net, vxr_map *map)
{
    const vxr_intrinsics lens = scene_lens(16, 12);
    vxr_pixels depth = scene_rough(&net->random, &lens, 0.8);
    const vxr_pose pose = scene_random_pose(&net->random, 0.3);
    assert_ok(scene_add(net->stream, map, &lens, 0.001, &depth, &pose,
                        VXR_OPTIONS(vxr_ray_options, .max_range = 1)));
    vxr_pixels_destroy(&depth);
}

static void edit_at_random(network *net, vxr_map *map)
{
    const vxr_box box = random_box(net);
    switch (pick(net, 8)) {
    case 0:
        assert_ok(vxr_map_clear_box(net->stream, map, &box));
        break;
    case 1:
        assert_ok(vxr_map_keep_box(net->stream, map, pick(net, 4) ? &box : &(vxr_box){0}));
        break;
    case 2:
        assert_ok(vxr_map_decay(net->stream, map, 1 + pick(net, 5), 1));
        break;
    case 3:
        look_around(net, map);
        break;
    default:
        net_scribble(net, map, (vxr_voxel){-pick(net, 2), -pick(net, 2), -1}, 2);
    }
}

static void disturb(network *net)
{
    const int index = pick(net, NET_ROBOTS);
    net_robot *robot = &net->robots[index];
    vxr_snapshot *saved = NULL;
    switch (pick(net, 16)) {
    case 0:
        saved = pick(net, 2) ? scene_snapshot(net->stream, robot->map) : NULL;
        net_start_robot(net, index, saved);
        vxr_snapshot_destroy(&saved);
        break;
    case 1:
        net_start_station(net, pick(net, NET_STATIONS), 0);
        break;
    case 2:
        robot->is_cut_off ^= true;
        break;
    case 3:
        net->stations[pick(net, NET_STATIONS)].is_cut_off ^= true;
        break;
    case 4: /* as when a map is loaded or rebuilt */
        copy_whole(net, net->robots[pick(net, NET_ROBOTS)].map, robot->map);
        break;
    default:
        edit_at_random(net, robot->map);
    }
}

static void live_a_history(vxr_device *device, uint64_t seed)
{
    network net = net_create(device, seed, seed % 2);
    net.loss = 0.1 * pick(&net, 5);
    net.repeats = 0.15 * pick(&net, 3);
    net.delay = (const double[]){0, 0.3, 1.5, 6}[pick(&net, 4)];
    for (int i = 0; i < NET_ROBOTS; i++) {
        net.robots[i].options.max_rate = pick(&net, 2) ? 0 : 4000;
        net_start_robot(&net, i, NULL);
    }
    net_start_station(&net, 0, 0);
    for (int chapter = 0; chapter < 2; chapter++) {
        for (int step = 0; step < 25; step++) {
            disturb(&net);
            net_run(&net, NET_TICK * pick(&net, 12));
        }
        for (int i = 0; i < NET_ROBOTS; i++)
            net.robots[i].is_cut_off = net.stations[i % NET_STATIONS].is_cut_off = false;
        net_settle(&net, 300);
        net_assert_merged(&net);
    }
    net_destroy(&net);
}

static void any_history_ends_in_the_merge(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 12; seed++)
        live_a_history(test_device(), seed);
}

static void a_device_that_works_late_does_the_same(void **state)
{
    (void)state;
    vxr_device *device = late_kernel_device(NULL);
    live_a_history(device, 101);
    assert_ok(vxr_device_destroy(&device));
}

static void a_copy_follows_a_maps_changes(void **state)
{
    (void)state;
    network net = net_create(test_device(), 2, true);
    vxr_map *map = net_start_robot(&net, 0, NULL)->map, *copy = net_start_robot(&net, 1, NULL)->map;
    net_scribble(&net, copy, (vxr_voxel){7, 7, 7}, 2);
    vxr_map_changes *changes = NULL;
    for (int step = 0; step < 40; step++) {
        const uint64_t moment = changes ? changes->moment : 0;
        vxr_map_changes_destroy(&changes);
        for (int i = pick(&net, 5); i > 0; i--)
            edit_at_random(&net, map);
        assert_ok(vxr_map_changes_since(net.stream, map, moment, &changes));
        assert_ok(vxr_map_apply_changes(net.stream, copy, changes));
        assert_true(net_maps_equal(net.stream, copy, map));
    }
    changes->blocks->rule.hit++;
    assert_fails(vxr_map_apply_changes(net.stream, copy, changes), VXR_ERROR_ARGUMENT,
                 "probabilities");
    changes->blocks->voxel = 0.5;
    assert_fails(vxr_map_apply_changes(net.stream, copy, changes), VXR_ERROR_ARGUMENT, "0.5 m",
                 "0.125 m");
    vxr_map_changes_destroy(&changes);
    net_destroy(&net);
}

static void a_resumed_robot_leaves_no_hole_meanwhile(void **state)
{
    (void)state;
    network net = net_create(test_device(), 3, true);
    net.loss = 0.2;
    net.robots[0].options.max_rate = 3000;
    const net_robot *robot = net_start_robot(&net, 0, NULL);
    const net_station *station = net_start_station(&net, 0, 0);
    net_scribble(&net, robot->map, ORIGIN, 5);
    net_settle(&net, 100);
    vxr_snapshot *saved = scene_snapshot(net.stream, robot->map);
    net_start_robot(&net, 0, saved);
    int seconds = 0;
    for (; !net_merged_stats(station, 0).restarts || !net_merged_stats(station, 0).is_current;
         seconds++) {
        assert_true(seconds < 100);
        net_run(&net, 1);
        assert_true(net_maps_equal(net.stream, station->shared, robot->map));
    }
    assert_true(seconds > 8);
    assert_int_equal(station->refusals, 0);
    vxr_snapshot_destroy(&saved);
    net_destroy(&net);
}

/* Gives the map `count` blocks in a row along y, with one voxel each, and forgets all others. */
static void drive_to(network *net, vxr_map *map, int x, int count)
{
    vxr_snapshot *row = NULL;
    assert_ok(vxr_snapshot_create(&row, NET_VOXEL, (size_t)count));
    for (int i = 0; i < count; i++) {
        row->blocks[i].x = x;
        row->blocks[i].y = i;
        row->blocks[i].log_odds[0] = 1000;
    }
    assert_ok(vxr_map_clear_box(net->stream, map, &EVERYWHERE));
    assert_ok(vxr_map_merge(net->stream, map, row));
    vxr_snapshot_destroy(&row);
}

static void a_long_drive_takes_bounded_memory_even_through_a_partition(void **state)
{
    (void)state;
    network net = net_create(test_device(), 4, false);
    const net_robot *robot = net_start_robot(&net, 0, NULL);
    const net_station *near = net_start_station(&net, 0, 500 << 10);
    net_station *far = net_start_station(&net, 1, 0);
    size_t most[2] = {0, 0};
    for (int x = 0; x < 40; x++) {
        drive_to(&net, robot->map, x, 200);
        net_run(&net, 0.5);
        far->is_cut_off = true;
        most[x / 20] = VXR_MAX(most[x / 20], net_sender_stats(robot).memory);
    }
    assert_true(most[1] < most[0] * 5 / 4);
    assert_int_equal(near->refusals, 0);
    /* The robot has long forgotten that it removed the blocks which that station still has. */
    assert_int_equal(scene_stats(net.stream, far->shared).blocks, 200);
    far->is_cut_off = false;
    net_settle(&net, 10);
    net_assert_merged(&net);
    net_destroy(&net);
}

static void a_sender_that_has_lost_track_of_removals_compares_the_whole_map(void **state)
{
    (void)state;
    network net = net_create(test_device(), 12, false);
    vxr_map *map = net_start_robot(&net, 0, NULL)->map;
    net_start_station(&net, 0, 0);
    drive_to(&net, map, -1, 5);
    net_settle(&net, 5);
    for (int x = 0; x < 66; x++) /* the map lists its last 65,536 */
        drive_to(&net, map, x, 1024);
    drive_to(&net, map, 0, 5);
    net_settle(&net, 5);
    net_assert_merged(&net);
    net_destroy(&net);
}

/* Takes from the first robot a packet that nobody gets. */
static vxr_share_packet hold_back(network *net)
{
    vxr_share_packet packet;
    const double now = net_robot_clock(net, 0);
    assert_ok(vxr_map_sender_update(net->stream, net->robots[0].sender, now));
    assert_ok(vxr_map_sender_next(net->robots[0].sender, now, &packet));
    assert_true(packet.size > 1000);
    return packet;
}

static void a_very_late_packet_brings_no_block_back(void **state)
{
    (void)state;
    network net = net_create(test_device(), 13, false);
    vxr_map *map = net_start_robot(&net, 0, NULL)->map;
    for (int index = 0; index < NET_STATIONS; index++) {
        net_station *station = index ? &net.stations[1] : net_start_station(&net, 0, 0);
        drive_to(&net, map, -1, 0);
        net_run(&net, 1);
        drive_to(&net, map, -1, 300);
        const vxr_share_packet late = hold_back(&net);
        /* The first station has the removals but not what came before. The second joins when the
         * robot has forgotten them. */
        net.are_requests_lost = true;
        net_run(&net, 0.5);
        for (int x = 0; x <= 8 * index; x++) {
            drive_to(&net, map, x, 300);
            net_run(&net, 0.5);
        }
        if (index)
            net_start_station(&net, index, 0);
        net_run(&net, 2);
        assert_ok(vxr_map_merger_receive(station->merger, late.bytes, late.size,
                                         net_station_clock(&net, index)));
        net.are_requests_lost = false;
        net_settle(&net, 10);
        net_assert_merged(&net);
    }
    net_destroy(&net);
}

static void a_full_merger_says_so_and_recovers(void **state)
{
    (void)state;
    network net = net_create(test_device(), 5, false);
    const net_robot *robot = net_start_robot(&net, 0, NULL);
    const net_station *station = net_start_station(&net, 0, 100 << 10);
    drive_to(&net, robot->map, 0, 300);
    net_run(&net, 30);
    assert_contains(station->refusal, "/rover");
    assert_contains(station->refusal, "max_memory of 100");
    assert_in_range(scene_stats(net.stream, station->shared).blocks, 50, 100);
    assert_false(net_merged_stats(station, 0).is_current);
    assert_true(net_sender_stats(robot).repair_bytes < 20000);

    drive_to(&net, robot->map, 1, 60);
    net_settle(&net, 40);
    net_assert_merged(&net);

    /* After a restart there is no room for both the old blocks and the new. */
    drive_to(&net, net_start_robot(&net, 0, NULL)->map, 2, 60);
    net_settle(&net, 40);
    net_assert_merged(&net);
    net_destroy(&net);
}

static void the_rate_holds_and_a_poor_link_starves_nobody(void **state)
{
    (void)state;
    network net = net_create(test_device(), 6, false);
    net.robots[0].options.max_rate = 5000;
    const net_robot *robot = net_start_robot(&net, 0, NULL);
    net_scribble(&net, robot->map, ORIGIN, 8);
    net_run(&net, 12);
    assert_int_equal(net_sender_stats(robot).waiting, 0);
    net_start_station(&net, 0, 0)->own_loss = 0.9;
    const net_station *good = net_start_station(&net, 1, 0);
    net.loss = 0.2;
    const uint64_t before = net_sender_stats(robot).bytes;
    net_run(&net, 40);
    assert_in_range(net_sender_stats(robot).bytes - before, 20 * 5000,
                    40 * 5000 + 500 + VXR_MAX_SHARE_PACKET);
    assert_true(net_maps_equal(net.stream, good->shared, robot->map));
    net_destroy(&net);
}

static void a_loss_costs_only_its_repair(void **state)
{
    (void)state;
    network net = net_create(test_device(), 7, false);
    net.loss = 0.2;
    net.delay = 0.05;
    const net_robot *robot = net_start_robot(&net, 0, NULL);
    net_start_station(&net, 0, 0);
    net_scribble(&net, robot->map, ORIGIN, 11);
    net_settle(&net, 20);
    const vxr_map_sender_stats stats = net_sender_stats(robot);
    assert_in_range(stats.repair_bytes, stats.bytes / 10, stats.bytes * 4 / 10);
    net_run(&net, 20);
    assert_in_range(net_sender_stats(robot).bytes - stats.bytes, 1, 20 * 100);
    net_destroy(&net);
}

/* A wall whose depth is off by up to a voxel, anew in each frame, and perhaps a box before it. */
static void see_noisy_wall(network *net, vxr_map *map, bool has_box)
{
    const vxr_intrinsics lens = scene_lens(32, 24);
    vxr_pixels depth = scene_wall(&lens, 0);
    for (int i = 0; i < lens.width * lens.height; i++) {
        const bool is_box = has_box && i % 32 / 8 == 2 && i / 32 / 8 == 1;
        ((float *)depth.data)[i] =
            (float)((is_box ? 2.5 : 4.4) + NET_VOXEL * test_random_unit(&net->random));
    }
    const vxr_pose pose = scene_pose_at(0, 0, 0);
    assert_ok(scene_add(net->stream, map, &lens, 1, &depth, &pose,
                        VXR_OPTIONS(vxr_ray_options, .max_range = 8)));
    vxr_pixels_destroy(&depth);
}

static uint64_t watch_wall(network *net, int frames, bool has_box)
{
    const uint64_t before = net_sender_stats(&net->robots[0]).bytes;
    for (int i = 0; i < frames; i++) {
        see_noisy_wall(net, net->robots[0].map, has_box);
        net_run(net, 0.5);
    }
    return net_sender_stats(&net->robots[0]).bytes - before;
}

static bool sees_box(network *net, vxr_map *map)
{
    vxr_block block = {0, 0, 2};
    assert_ok(vxr_map_read_blocks(net->stream, map, NULL, &block, 1));
    return block.log_odds[2 + 8 * 1 + 64 * 4] >= 0;
}

static void noise_costs_little_and_holds_up_no_news(void **state)
{
    (void)state;
    network net = net_create(test_device(), 8, true);
    const net_robot *robot = net_start_robot(&net, 0, NULL);
    const net_station *station = net_start_station(&net, 0, 0);
    watch_wall(&net, 70, false);
    assert_in_range(watch_wall(&net, 30, false), 15 * 200, 15 * 1000);
    assert_false(net_merged_stats(station, 0).is_current);
    assert_false(sees_box(&net, station->shared));
    watch_wall(&net, 4, true);
    assert_true(sees_box(&net, station->shared));
    net_settle(&net, 4);
    net_assert_merged(&net);

    net.robots[0].options.detail_rate = INFINITY;
    vxr_map_sender_destroy(&net.robots[0].sender);
    assert_ok(
        vxr_map_sender_create(&net.robots[0].sender, net.stream, robot->map, &robot->options));
    net_run(&net, 1);
    assert_true(watch_wall(&net, 2, true) > 10000);
    assert_int_equal(net_sender_stats(robot).waiting, 0);
    net_destroy(&net);
}

static void either_end_may_do_without_the_surface(void **state)
{
    (void)state;
    network net = net_create(test_device(), 9, true);
    net.robots[0].options.no_surface = true;
    net_scribble(&net, net_start_robot(&net, 0, NULL)->map, ORIGIN, 3);
    const net_station *with = net_start_station(&net, 0, 0);
    net_settle(&net, 5);
    assert_true(scene_stats(net.stream, net.robots[0].map).surface_blocks > 0);
    assert_int_equal(scene_stats(net.stream, with->shared).surface_blocks, 0);

    net_scribble(&net, net_start_robot(&net, 1, NULL)->map, ORIGIN, 3);
    net.has_surface = false;
    net_start_station(&net, 0, 0);
    net_settle(&net, 5);
    net_assert_merged(&net);
    net_destroy(&net);
}

static void a_second_sender_with_a_name_is_refused_until_the_first_goes(void **state)
{
    (void)state;
    network net = net_create(test_device(), 10, false);
    net.robots[1].options.name = net.robots[0].options.name;
    net_scribble(&net, net_start_robot(&net, 0, NULL)->map, ORIGIN, 2);
    const net_station *station = net_start_station(&net, 0, 0);
    net_run(&net, 1);
    net_scribble(&net, net_start_robot(&net, 1, NULL)->map, ORIGIN, 2);
    net_run(&net, 10);
    assert_contains(station->refusal, "two live senders are called /rover");
    assert_true(net_maps_equal(net.stream, station->shared, net.robots[0].map));
    net.robots[0].is_cut_off = true;
    net_run(&net, 8);
    assert_true(net_maps_equal(net.stream, station->shared, net.robots[1].map));
    net_destroy(&net);
}

/* Two rounds over a link that loses the first packet of each. */
static vxr_status share_with_little_memory(vxr_device *device, void *data)
{
    vxr_snapshot *const *saved = data;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_status met = VXR_OK;
    vxr_map *map = NULL, *shared = NULL;
    vxr_map_sender *sender = NULL;
    vxr_map_merger *merger = NULL;
    TEST_SURVIVE(met, vxr_map_restore(&map, device, *saved, NULL));
    TEST_SURVIVE(met,
                 vxr_map_create(&shared, device, VXR_OPTIONS(vxr_map_options, .voxel = NET_VOXEL)));
    TEST_SURVIVE(met, vxr_map_sender_create(&sender, stream, map,
                                            VXR_OPTIONS(vxr_map_sender_options, .name = "a")));
    TEST_SURVIVE(met, vxr_map_merger_create(&merger, stream, shared, NULL));
    for (int now = 0; now < 8; now++) {
        if (now == 4)
            TEST_SURVIVE(met,
                         vxr_map_clear_box(stream, map, &(vxr_box){{0, 0, 0}, {0.9, 1.5, 0.9}}));
        TEST_SURVIVE(met, vxr_map_sender_update(stream, sender, now));
        for (vxr_share_packet packet = {1}; packet.size;) {
            TEST_SURVIVE(met, vxr_map_sender_next(sender, now, &packet));
            if (packet.size && now % 4)
                TEST_SURVIVE(met, vxr_map_merger_receive(merger, packet.bytes, packet.size, now));
        }
        TEST_SURVIVE(met, vxr_map_merger_update(stream, merger));
        vxr_share_packet request;
        assert_ok(vxr_map_merger_next(merger, now, &request));
        if (request.size)
            TEST_SURVIVE(met, vxr_map_sender_receive(sender, request.bytes, request.size));
    }
    if (met)
        assert_true(net_maps_equal(stream, shared, map));
    vxr_map_merger_destroy(&merger);
    vxr_map_sender_destroy(&sender);
    vxr_map_destroy(&shared);
    vxr_map_destroy(&map);
    return met;
}

static void running_out_of_memory_loses_nothing(void **state)
{
    (void)state;
    network net = net_create(test_device(), 11, false);
    drive_to(&net, net_start_robot(&net, 0, NULL)->map, 0, 3);
    vxr_snapshot *saved = scene_snapshot(net.stream, net.robots[0].map);
    test_each_allocation_failing(share_with_little_memory, &saved);
    vxr_snapshot_destroy(&saved);
    net_destroy(&net);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_history_ends_in_the_merge),
        cmocka_unit_test(a_device_that_works_late_does_the_same),
        cmocka_unit_test(a_copy_follows_a_maps_changes),
        cmocka_unit_test(a_resumed_robot_leaves_no_hole_meanwhile),
        cmocka_unit_test(a_long_drive_takes_bounded_memory_even_through_a_partition),
        cmocka_unit_test(a_sender_that_has_lost_track_of_removals_compares_the_whole_map),
        cmocka_unit_test(a_very_late_packet_brings_no_block_back),
        cmocka_unit_test(a_full_merger_says_so_and_recovers),
        cmocka_unit_test(the_rate_holds_and_a_poor_link_starves_nobody),
        cmocka_unit_test(a_loss_costs_only_its_repair),
        cmocka_unit_test(noise_costs_little_and_holds_up_no_news),
        cmocka_unit_test(either_end_may_do_without_the_surface),
        cmocka_unit_test(a_second_sender_with_a_name_is_refused_until_the_first_goes),
        cmocka_unit_test(running_out_of_memory_loses_nothing),
    };
    return test_main(tests);
}
