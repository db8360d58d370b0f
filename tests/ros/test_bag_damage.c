/* Damage in the middle of a bag costs only what is damaged, and is always told. */
#include <string.h>

#include "drive.h"

enum {
    FRAMES = 100,
    POINTS = 100
};

typedef struct bag_file {
    char *bytes;
    size_t size;
} bag_file;

static void record(bag_writer *bag, int first, int end)
{
    uint64_t seed = 5;
    float points[3 * POINTS];
    for (int s = first; s < end; s++) {
        for (int i = 0; i < 3 * POINTS; i++)
            points[i] = i ? (float)test_random_between(&seed, 1, 1 << 20) : (float)s;
        for (int i = 0; i < 2; i++)
            bag_tf(bag, at_step("/tf", "odom", s + 0.6 * i), "lidar", (bag_pose){s + 0.6 * i});
        bag_cloud(bag, at_step("/points", "lidar", s + 0.5), points, POINTS);
    }
}

static bag_file write_bag(bag_style style, int frames)
{
    style.chunk_messages = 6;
    bag_writer bag = bag_begin(test_path("whole.bag"), style);
    record(&bag, 0, frames);
    bag_file file;
    file.bytes = (char *)test_read_file(ended(&bag), &file.size);
    return file;
}

static const playback *play_bytes(bag_file file, bool skip_bad)
{
    const char *path = test_path("damaged.bag");
    test_write_file(path, file.bytes, file.size);
    return play(path, OPTIONS(.skip_bad = skip_bad, .threads = 1));
}

static void assert_most_are_right(const playback *played, int least)
{
    assert_ok(played->status);
    assert_in_range(played->count, least, FRAMES);
    for (int i = 0; i < played->count; i++)
        assert_pose(&played->frames[i].pose, played->frames[i].first + 0.5, 0, 0, 0);
}

static void zeros_in_an_unclosed_bag_are_passed_over_and_measured(void **state)
{
    (void)state;
    static const bag_style styles[] = {{BAG_MCAP, "zstd"},
                                       {BAG_MCAP, "", .checksums = true},
                                       {BAG_MCAP},
                                       {BAG_ROS1, "lz4", .unfinished = true}};
    for (size_t i = 0; i < VXR_COUNT_OF(styles); i++) {
        bag_file file = write_bag(styles[i], FRAMES);
        file.size -= 60;
        memset(file.bytes + file.size / 10, 0, 4096);
        const playback *played = play_bytes(file, false);
        assert_in_range(played->count, FRAMES - 10, FRAMES - 2);
        assert_true(played->frames[played->count - 1].first >= FRAMES - 3);
        assert_contains(played->warnings, "KiB of its");
        assert_null(strstr(played->warnings, "every whole message"));
    }
}

/* Every bit of a chunk's head, and some of its contents. */
static void no_flipped_bit_loses_frames_in_silence(void **state)
{
    (void)state;
    const bag_file file =
        write_bag((bag_style){BAG_MCAP, "lz4", .checksums = true, .has_summary = true}, 8);
    uint64_t first_chunk;
    memcpy(&first_chunk, file.bytes + 9, sizeof first_chunk);
    int refused = 0;
    for (size_t bit = 0; bit < 8 * 70; bit++) {
        /* The first chunk describes the topics. */
        char *byte = file.bytes + (bit % 2 ? 8 : 17 + first_chunk) + bit / 8;
        *byte = (char)(*byte ^ 1 << bit % 8);
        const playback *played = play_bytes(file, false);
        if (played->status) {
            refused++;
            assert_contains(vxr_message(), "skip_bad = true");
            played = play_bytes(file, true);
            assert_contains(played->warnings, "passed over");
        } else {
            assert_int_equal(played->count, 8);
        }
        assert_most_are_right(played, 6);
        *byte = (char)(*byte ^ 1 << bit % 8);
    }
    assert_true(refused > 300);
}

static void a_closed_bag_of_any_container_needs_skip_bad(void **state)
{
    (void)state;
    static const bag_style styles[] = {{BAG_MCAP, "zstd"}, {BAG_ROS1, "bz2"}, {BAG_SQLITE}};
    for (size_t i = 0; i < VXR_COUNT_OF(styles); i++) {
        const bag_file file = write_bag(styles[i], FRAMES);
        memset(file.bytes + file.size / 1024 * 512, 0xFF, 4096);
        assert_fails(play_bytes(file, false)->status, VXR_ERROR_FORMAT, "damaged.bag", "skip_bad");
        const playback *played = play_bytes(file, true);
        assert_most_are_right(played, FRAMES - 10);
        assert_contains(played->warnings, "passed over");
    }
}

static const char *write_part(const char *name, int number)
{
    bag_writer bag = bag_begin(test_path("%s", name), (bag_style){BAG_MCAP, "zstd"});
    record(&bag, 2 * number, 2 * number + 2);
    return ended(&bag);
}

static void parts_may_be_numbered_in_front_and_one_may_be_lost(void **state)
{
    (void)state;
    const char *part = NULL;
    for (int i = 11; i >= 0; i--)
        part = write_part(test_format("split/%d_run_2026_01_31-12_00_%02d.mcap", i, 7 * i % 60), i);
    assert_drives(play_well(test_path("split"), NULL), 24, 0, 0);

    test_write_text(part, "not a bag at all");
    assert_fails(play(test_path("split"), NULL)->status, VXR_ERROR_FORMAT, "0_run", "skip_bad");
    const playback *played = play_well(test_path("split"), OPTIONS(.skip_bad = true));
    assert_int_equal(played->count, 22);
    assert_contains(played->warnings, "passed over all of");

    write_part("split/0_other_2026_02_01-09_00_00.mcap", 0);
    assert_fails(play(test_path("split"), NULL)->status, VXR_ERROR_ARGUMENT,
                 "not the numbered parts");
}

static void a_message_whose_compression_is_damaged_is_passed_over(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    record(&bag, 0, 2);
    bag_bytes message = {0};
    bag_put(&message, "\x28\xB5\x2F\xFD no zstd follows", 20);
    bag_add(&bag, "/points", "sensor_msgs/PointCloud2", 100.2, &message);
    record(&bag, 2, 4);
    assert_fails(play(ended(&bag), NULL)->status, VXR_ERROR_FORMAT, "damaged", "skip_bad");
    const playback *played = play_well(bag.path, OPTIONS(.skip_bad = true));
    assert_drives(played, 4, 0, 0);
    assert_contains(played->warnings, "in 1 damaged place");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zeros_in_an_unclosed_bag_are_passed_over_and_measured),
        cmocka_unit_test(no_flipped_bit_loses_frames_in_silence),
        cmocka_unit_test(a_closed_bag_of_any_container_needs_skip_bad),
        cmocka_unit_test(parts_may_be_numbered_in_front_and_one_may_be_lost),
        cmocka_unit_test(a_message_whose_compression_is_damaged_is_passed_over),
    };
    return test_main(tests);
}
