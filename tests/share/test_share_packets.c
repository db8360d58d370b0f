/* Single packets: their bytes, and those that must be refused. */
#include <libdeflate.h>
#include <math.h>
#include <string.h>

#include "base/common.h"
#include "io/share/piece.h"
#include "map/scenes.h"
#include "network.h"

/* Packets written as docs/share-packets.md says, with none of the library's code. */

static void put(vxr_share_packet *packet, const void *bytes, size_t size)
{
    memcpy(packet->bytes + packet->size, bytes, size);
    packet->size += size;
}

#define PUT(packet, ...) put(packet, (const uint8_t[]){__VA_ARGS__}, sizeof(uint8_t[]){__VA_ARGS__})

static vxr_share_packet sealed(vxr_share_packet packet)
{
    const uint32_t sum = libdeflate_crc32(0, packet.bytes, packet.size);
    put(&packet, &sum, sizeof sum);
    return packet;
}

/* As far as the flags. */
static vxr_share_packet start_report(const char *name, uint8_t epoch)
{
    vxr_share_packet packet = {0};
    PUT(&packet, 'V', 'X', 'S', 1, 1, epoch, 0, 0, 0, 0, 0, 0, 0, (uint8_t)strlen(name));
    put(&packet, name, strlen(name));
    PUT(&packet, 3, 'm', 'a', 'p');
    put(&packet, &(const double){NET_VOXEL}, 8);
    put(&packet, (const int16_t[]){3471, -1661, -8192, 14381}, 8);
    return packet;
}

static vxr_status give(const net_station *station, double now, vxr_share_packet packet)
{
    return vxr_map_merger_receive(station->merger, packet.bytes, packet.size, now);
}

static vxr_share_packet first_packet_of(vxr_map *map, const vxr_map_sender_options *options)
{
    vxr_map_sender *sender = NULL;
    vxr_share_packet packet;
    assert_ok(vxr_map_sender_create(&sender, test_stream(), map, options));
    assert_ok(vxr_map_sender_update(test_stream(), sender, 0));
    assert_ok(vxr_map_sender_next(sender, 0, &packet));
    vxr_map_sender_destroy(&sender);
    return packet;
}

static void a_report_and_a_request_are_as_the_manual_says(void **state)
{
    (void)state;
    network net = net_create(test_device(), 1, false);
    const net_station *station = net_start_station(&net, 0, 0);
    int16_t log_odds[VXR_BLOCK_VOXELS];
    for (int i = 0; i < VXR_BLOCK_VOXELS; i++)
        log_odds[i] = (int16_t)(i - 100);
    vxr_share_packet report = start_report("a", 7);
    PUT(&report, 3, 1, 42, 0xAC, 2, 0, 4, 2);   /* 42 frames; versions 5 and 6 of 300 */
    PUT(&report, 2, 2, 3, 0x80, 1, 0x80, 0x40); /* 6 is block (1, -2, 64), in 1,024 bytes */
    put(&report, log_odds, sizeof log_odds);
    assert_ok(give(station, 0, sealed(report)));
    assert_ok(vxr_map_merger_update(net.stream, station->merger));
    vxr_snapshot *shared = scene_snapshot(net.stream, station->shared);
    assert_int_equal(shared->frames, 42);
    assert_int_equal(shared->count, 1);
    assert_memory_equal(shared->blocks, ((const int32_t[]){1, -2, 64}), 12);
    assert_memory_equal(shared->blocks->log_odds, log_odds, sizeof log_odds);
    vxr_snapshot_destroy(&shared);

    vxr_share_packet expected = {0}, request;
    PUT(&expected, 'V', 'X', 'S', 1, 2, 7, 0, 0, 0, 0, 0, 0, 0, 1, 'a', 0, 4, 2, 0xA6, 2);
    expected = sealed(expected);
    assert_ok(vxr_map_merger_next(station->merger, 0, &request));
    assert_int_equal(request.size, expected.size);
    assert_memory_equal(request.bytes, expected.bytes, expected.size);
    assert_ok(give(station, 0, request));
    net_destroy(&net);
}

static vxr_piece pattern(int part)
{
    vxr_piece piece = {0};
    for (int i = 0; part == VXR_OCCUPANCY_PART && i < VXR_BLOCK_VOXELS; i++)
        piece.log_odds[i] = (int16_t)(i % 8 + i / 64 > 9 ? VXR_UNKNOWN
                                      : i % 37 < 30      ? -8192
                                                         : 3471 * (i % 3));
    for (int i = 0; part != VXR_OCCUPANCY_PART && i < VXR_PIECE_VOXELS; i += 1 + (i % 11 == 0)) {
        piece.samples[i] =
            (vxr_surface_sample){(int16_t)(900 * (i % 8) - 70 * i), (uint16_t)(i / 5)};
        piece.colours[i] =
            (vxr_surface_colour){(uint8_t)(3 * i), (uint8_t)(250 - i), 9, (uint8_t)(i / 64)};
    }
    return piece;
}

/* Machines may run different releases, so these bytes must never change. */
static void packed_pieces_keep_their_spelling(void **state)
{
    (void)state;
    static const uint32_t sizes[] = {78, 367}, sums[] = {0x41FA986B, 0xFDE7B13F};
    for (int part = 0; part < 2; part++) {
        const vxr_piece piece = pattern(part);
        uint8_t bytes[sizeof piece];
        const size_t size = vxr_piece_pack(part, &piece, bytes);
        assert_int_equal(size, sizes[part]);
        assert_int_equal(libdeflate_crc32(0, bytes, size), sums[part]);
    }
}

static void any_piece_comes_back_as_it_was(void **state)
{
    (void)state;
    static const int16_t extremes[] = {INT16_MIN, INT16_MAX, -1, 0, 255};
    uint64_t random = 2;
    int unpacked = 0;
    for (int round = 0; round < 600; round++) {
        const int part = round % 2;
        vxr_piece piece = round % 3 ? pattern(part) : (vxr_piece){0}, back;
        for (int i = round * round / 100; i > 0; i--)
            piece.log_odds[test_random(&random) % VXR_BLOCK_VOXELS] =
                (int16_t)(round % 5 ? (int16_t)test_random(&random)
                                    : extremes[test_random(&random) % 5]);
        uint8_t bytes[sizeof piece];
        const size_t size = vxr_piece_pack(part, &piece, bytes);
        assert_in_range(size, 1, sizeof piece);
        unpacked += size == sizeof piece;
        vxr_piece_unpack(part, bytes, size, &back);
        assert_memory_equal(&back, &piece, sizeof piece);
    }
    assert_in_range(unpacked, 1, 400);
}

static void every_damaged_packet_is_refused(void **state)
{
    (void)state;
    network net = net_create(test_device(), 3, true);
    const net_robot *robot = net_start_robot(&net, 0, NULL);
    const net_station *station = net_start_station(&net, 0, 0);
    net_scribble(&net, robot->map, (vxr_voxel){0}, 2);
    const vxr_share_packet whole = first_packet_of(robot->map, &robot->options);
    for (size_t i = 0; i < whole.size; i++) {
        vxr_share_packet flipped = whole;
        flipped.bytes[i] ^= (uint8_t)(1 << i % 8);
        assert_fails(give(station, 0, flipped), VXR_ERROR_FORMAT, i < 3 ? "no packet" : "checksum");
        assert_fails(vxr_map_merger_receive(station->merger, whole.bytes, i, 0), VXR_ERROR_FORMAT,
                     "packet");
        assert_fails(vxr_map_sender_receive(robot->sender, whole.bytes, i), VXR_ERROR_FORMAT,
                     "packet");
    }
    static const uint8_t huge[2000] = "VXS";
    assert_fails(vxr_map_merger_receive(station->merger, huge, sizeof huge, 0), VXR_ERROR_FORMAT,
                 "2000 bytes", "1280");
    vxr_share_packet newer = start_report("a", 1);
    newer.bytes[3] = 2;
    assert_fails(give(station, 0, sealed(newer)), VXR_ERROR_FORMAT, "format 2", "same release");
    assert_fails(give(station, 0, sealed(start_report("a\n", 1))), VXR_ERROR_FORMAT, "name");
    assert_int_equal(vxr_map_merger_sender_count(station->merger), 0);
    net_destroy(&net);
}

static void a_malformed_report_is_refused_whole(void **state)
{
    (void)state;
#define ROW(...)                                                                                   \
    {                                                                                              \
        sizeof(uint8_t[]){__VA_ARGS__},                                                            \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define GOOD 3, 1, 0, 9, 0, 0, 9, /**/ 1, 0, 0, 0, 8, 77
    static const vxr_share_packet ends[] = {
        ROW(3, 1, 0, 9),           /* the head is cut short */
        ROW(3, 1, 0, 9, 10, 0, 9), /* a floor above the latest */
        ROW(3, 1, 0, 9, 0, 5, 5),  /* a span beyond it */
        ROW(3, 255, 255, 255, 255, 255, 255, 255, 255, 255, 2, 0, 0, 0, 0, 0), /* 65 bits */
        ROW(GOOD, 0, 0, 0, 0, 0),                                              /* a version twice */
        ROW(GOOD, 9, 0, 0, 0, 0),                     /* one outside the span */
        ROW(GOOD, 1, 0, 0, 0, 5),                     /* no such part */
        ROW(GOOD, 1, 0, 0, 0, 16, 1),                 /* too few bytes */
        ROW(GOOD, 1, 254, 255, 255, 255, 1, 0, 0, 0), /* outside any map */
    };
    network net = net_create(test_device(), 4, false);
    const net_station *station = net_start_station(&net, 0, 0);
    for (size_t i = 0; i < VXR_COUNT_OF(ends); i++) {
        vxr_share_packet report = start_report("/odd", 1);
        put(&report, ends[i].bytes, ends[i].size);
        assert_fails(give(station, 0, sealed(report)), VXR_ERROR_FORMAT, "from /odd", "malformed");
    }
    assert_int_equal(vxr_map_merger_sender_count(station->merger), 0);
    vxr_share_packet good = start_report("/odd", 1);
    PUT(&good, GOOD);
    assert_ok(give(station, 0, sealed(good)));
    net_destroy(&net);
}

static void other_maps_are_refused_by_name(void **state)
{
    (void)state;
    static const struct {
        vxr_map_options map;
        const char *frame, *words[2];
    } cases[] = {
        {{sizeof(vxr_map_options), 0.1}, NULL, {"voxel size is 0.1 m", "0.125 m"}},
        {{sizeof(vxr_map_options), NET_VOXEL, .miss = 0.3}, NULL, {"miss of 0.2999", "0.3999"}},
        {{sizeof(vxr_map_options), NET_VOXEL}, "odom", {"frame odom", "in map"}},
    };
    network net = net_create(test_device(), 5, false);
    const net_station *station = net_start_station(&net, 0, 0);
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        vxr_map *map = NULL;
        assert_ok(vxr_map_create(&map, net.device, &cases[i].map));
        const vxr_share_packet packet = first_packet_of(
            map, VXR_OPTIONS(vxr_map_sender_options, .name = "/odd", .map_frame = cases[i].frame));
        assert_fails(give(station, 0, packet), VXR_ERROR_ARGUMENT, "/odd is left out",
                     cases[i].words[0], cases[i].words[1]);
        vxr_map_destroy(&map);
    }
    assert_int_equal(vxr_map_merger_sender_count(station->merger), 0);
    net_destroy(&net);
}

static vxr_share_packet empty_report(const char *name, uint8_t epoch)
{
    vxr_share_packet report = start_report(name, epoch);
    PUT(&report, 3, 1, 0, 0, 0, 0, 0);
    return sealed(report);
}

static void senders_are_limited_in_number(void **state)
{
    (void)state;
    network net = net_create(test_device(), 6, false);
    const net_station *station = net_start_station(&net, 0, 0);
    for (int i = VXR_MAX_SHARE_SENDERS; i > 0; i--)
        assert_ok(give(station, 0, empty_report(test_format("%04d", i), 1)));
    assert_fails(give(station, 0, empty_report("more", 1)), VXR_ERROR_LIMIT, "more",
                 "1024 senders");
    assert_ok(give(station, 0, empty_report("0500", 1)));
    assert_string_equal(net_merged_stats(station, 499).name, "0500");
    assert_int_equal(net_merged_stats(station, 499).packets, 2);
    net_destroy(&net);
}

static void a_stray_packet_does_not_pass_for_a_restart(void **state)
{
    (void)state;
    network net = net_create(test_device(), 7, false);
    const net_station *station = net_start_station(&net, 0, 0);
    assert_ok(give(station, 0, empty_report("a", 1)));
    assert_ok(give(station, 100, empty_report("a", 2)));
    assert_ok(give(station, 200, empty_report("a", 2)));
    assert_int_equal(net_merged_stats(station, 0).restarts, 0);
    assert_ok(give(station, 201, empty_report("a", 2)));
    assert_int_equal(net_merged_stats(station, 0).restarts, 1);
    net_destroy(&net);
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    network net = net_create(test_device(), 8, false);
    const net_robot *robot = net_start_robot(&net, 0, NULL);
    vxr_map_sender *sender = NULL;
    vxr_map_merger *merger = NULL;
#define CREATE(...)                                                                                \
    vxr_map_sender_create(&sender, test_stream(), robot->map,                                      \
                          VXR_OPTIONS(vxr_map_sender_options, __VA_ARGS__))
    assert_fails(CREATE(.name = NULL), VXR_ERROR_ARGUMENT, "name");
    assert_fails(CREATE(.name = "two words"), VXR_ERROR_ARGUMENT, "two words", "no space");
    assert_fails(CREATE(.name = "a", .map_frame = test_format("%064d", 0)), VXR_ERROR_ARGUMENT,
                 "frame", "63");
    assert_fails(CREATE(.name = "a", .max_rate = 10), VXR_ERROR_ARGUMENT, "max_rate", "2000");
    assert_fails(CREATE(.name = "a", .detail_rate = NAN), VXR_ERROR_ARGUMENT, "detail_rate");
    assert_fails(vxr_map_sender_update(net.stream, robot->sender, NAN), VXR_ERROR_ARGUMENT, "now");
    assert_fails(vxr_map_sender_create(&sender, net.stream, NULL, NULL), VXR_ERROR_HANDLE, "map");
    net_scribble(&net, robot->map, (vxr_voxel){0}, 1);
    assert_fails(vxr_map_merger_create(&merger, net.stream, robot->map, NULL), VXR_ERROR_ARGUMENT,
                 "empty");
    assert_fails(vxr_map_merger_create(&merger, net.stream, NULL, NULL), VXR_ERROR_HANDLE, "map");
    net_destroy(&net);
}

static void the_longest_names_leave_room_for_any_piece(void **state)
{
    (void)state;
    network net = net_create(test_device(), 9, false);
    vxr_snapshot *noise = NULL;
    assert_ok(vxr_snapshot_create(&noise, NET_VOXEL, 1));
    test_random_bytes(&net.random, noise->blocks, sizeof *noise->blocks);
    noise->blocks->x = noise->blocks->y = noise->blocks->z = -VXR_MAX_VOXEL_INDEX / VXR_BLOCK_SIDE;
    const char *name = test_format("%0*d", VXR_MAX_SHARE_NAME, 0);
    const vxr_share_packet packet =
        first_packet_of(net_start_robot(&net, 0, noise)->map,
                        VXR_OPTIONS(vxr_map_sender_options, .name = name, .map_frame = name));
    assert_in_range(packet.size, sizeof(vxr_piece), VXR_MAX_SHARE_PACKET);
    assert_ok(vxr_map_sender_receive(net.robots[0].sender, packet.bytes, packet.size));
    vxr_snapshot_destroy(&noise);
    net_destroy(&net);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_and_a_request_are_as_the_manual_says),
        cmocka_unit_test(packed_pieces_keep_their_spelling),
        cmocka_unit_test(any_piece_comes_back_as_it_was),
        cmocka_unit_test(every_damaged_packet_is_refused),
        cmocka_unit_test(a_malformed_report_is_refused_whole),
        cmocka_unit_test(other_maps_are_refused_by_name),
        cmocka_unit_test(senders_are_limited_in_number),
        cmocka_unit_test(a_stray_packet_does_not_pass_for_a_restart),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(the_longest_names_leave_room_for_any_piece),
    };
    return test_main(tests);
}
