/* Containers, whole, split, cut off and damaged. */
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <sqlite3.h>
#include <zstd.h>

#include "bag_writer.h"
#include "base/common.h"
#include "playback.h"

static const bag_style styles[] = {
    {BAG_MCAP},
    {BAG_MCAP, "", .checksums = true, .big_endian = true},
    {BAG_MCAP, "lz4", .checksums = true},
    {BAG_MCAP, "zstd"},
    {BAG_ROS1, ""},
    {BAG_ROS1, "lz4"},
    {BAG_ROS1, "bz2"},
    {BAG_SQLITE},
};

/* Frame i comes at 100 + i / 10 seconds from x = i, and its first and last samples are 1000 + i. */
static void add_frame(bag_writer *bag, int i, int side)
{
    vxr_pixels depth = {0};
    assert_ok(vxr_pixels_create(&depth, side, side, VXR_U16));
    uint16_t *samples = depth.data;
    samples[0] = samples[side * side - 1] = (uint16_t)(1000 + i);
    bag_image(bag, (bag_stamp){"/depth/image", "camera", 100 + 0.1 * i}, "16UC1", &depth);
    vxr_pixels_destroy(&depth);
}

static void add_pose(bag_writer *bag, double i)
{
    bag_tf(bag, (bag_stamp){"/tf", "map", 100 + 0.1 * i}, "camera", (bag_pose){i});
}

static void add_camera(bag_writer *bag, int side)
{
    bag_camera_info(bag, (bag_stamp){"/depth/camera_info", "camera", 100},
                    (bag_camera){(uint32_t)side, (uint32_t)side, side});
}

static void add_frames(bag_writer *bag, int first, int end)
{
    add_camera(bag, 20);
    for (int i = first; i < end; i++) {
        add_pose(bag, i - 0.25);
        add_pose(bag, i + 0.25);
        add_frame(bag, i, 20);
    }
}

static const char *write_bag(const char *name, bag_style style, int first, int end)
{
    bag_writer bag = bag_begin(test_path("%s", name), style);
    add_frames(&bag, first, end);
    bag_end(&bag);
    return bag.path;
}

static void assert_counts_up(const playback *played, int count)
{
    assert_int_equal(played->count, count);
    for (int i = 0; i < VXR_MIN(count, (int)VXR_COUNT_OF(played->frames)); i++) {
        assert_near(played->frames[i].time, 100 + 0.1 * i);
        assert_true(played->frames[i].first == 1000 + i && played->frames[i].last == 1000 + i);
        assert_pose(&played->frames[i].pose, i, 0, 0, 0);
    }
}

static void every_container_gives_the_same_frames(void **state)
{
    (void)state;
    for (size_t i = 0; i < VXR_COUNT_OF(styles); i++) {
        const char *path = write_bag("100% #1?.bag", styles[i], 0, 30);
        assert_true(vxr_recording_recognised(path));
        for (int threads = 1; threads <= 4; threads += 3) {
            const playback *played = play_well(path, OPTIONS(.threads = threads));
            assert_counts_up(played, 30);
            assert_int_equal(played->total, 30);
            assert_string_equal(played->warnings, "");
        }
    }
}

static void a_split_bag_is_read_as_one(void **state)
{
    (void)state;
    for (int i = 0; i < 12; i++)
        write_bag(test_format("split/run_%d.mcap", i), styles[3], 2 * i, 2 * i + 2);
    assert_counts_up(play_well(test_path("split"), NULL), 24);
    test_write_text(test_path("split/run_12.mcap"), "");
    assert_contains(play_well(test_path("split"), NULL)->warnings, "run_12.mcap is cut off");

    const char *metadata = test_path("split/metadata.yaml");
    test_write_text(metadata, "rosbag2_bagfile_information:\n  relative_file_paths:\n"
                              "  - split/run_0.mcap\n  - run_1.mcap\n");
    assert_counts_up(play_well(metadata, NULL), 4);
    remove(test_path("split/run_1.mcap"));
    assert_fails(play(test_path("split"), NULL)->status, VXR_ERROR_IO, "run_1.mcap is missing");
    remove(metadata);
    assert_fails(play(test_path("split"), NULL)->status, VXR_ERROR_ARGUMENT, "run_0", "run_2");
}

static void a_file_compressed_as_a_whole_is_unpacked(void **state)
{
    (void)state;
    static char packed[1 << 16];
    size_t size;
    const char *bytes = test_read_file(write_bag("plain.db3", styles[7], 0, 10), &size);
    test_write_file(test_path("packed/a_0.db3.zstd"), packed,
                    ZSTD_compress(packed, sizeof packed, bytes, size, 1));
    assert_counts_up(play_well(test_path("packed"), NULL), 10);
}

/* The frames whose last sample lies in these bytes, which are not compressed. */
static int frames_within(const char *bytes, size_t size)
{
    int count = 0;
    while (memmem(bytes, size, (uint16_t[]){0, 0, 0, 0, 0, 0, (uint16_t)(1000 + count)}, 14))
        count++;
    return count;
}

static int play_cut(const char *bytes, size_t size)
{
    const char *path = test_path("cut.bag");
    test_write_file(path, bytes, size);
    const playback *played = play(path, OPTIONS(.threads = 1));
    if (played->status != VXR_OK) {
        assert_contains(vxr_message(), "cut.bag");
        return 0;
    }
    assert_contains(played->warnings, "cut.bag is cut off");
    assert_counts_up(played, played->count);
    return played->count;
}

static void a_bag_cut_anywhere_gives_its_whole_frames(void **state)
{
    (void)state;
    for (size_t i = 0; i < VXR_COUNT_OF(styles); i++) {
        const bag_style style = styles[i];
        const bool is_plain =
            style.container != BAG_SQLITE && (!style.compression || !*style.compression);
        size_t size;
        const char *bytes = test_read_file(write_bag("whole.bag", style, 0, 8), &size);
        int before = 0, steps = 0;
        for (size_t cut = 0; cut < size; cut += 1 + size / 150) {
            const int count = play_cut(bytes, cut);
            if (is_plain)
                assert_int_equal(count, frames_within(bytes, cut));
            assert_true(count >= before);
            steps += count > before;
            before = count;
        }
        assert_true(steps >= 4);
        assert_true(play_cut(bytes, size - 1) >= 7);
    }
}

/* With small pages the tree soon has three levels, and its upper pages lie late in the file. */
static void a_database_that_lost_its_upper_pages_still_gives_its_rows(void **state)
{
    (void)state;
    size_t size;
    const char *bytes = test_read_file(write_bag("deep.db3", styles[7], 0, 300), &size);
    for (size_t tenths = 1; tenths < 10; tenths++)
        assert_in_range(play_cut(bytes, size * tenths / 10), 30 * tenths - 5, 30 * tenths + 5);
}

static void what_a_killed_recorder_leaves_is_read(void **state)
{
    (void)state;
    for (size_t i = 4; i <= 6; i++) {
        bag_style style = styles[i];
        style.unfinished = true;
        const playback *played = play_well(write_bag("run.bag.active", style, 0, 9), NULL);
        assert_counts_up(played, 9);
        assert_contains(played->warnings, "cut off");
    }

    size_t size;
    const char *path = write_bag("zeros.mcap", styles[3], 0, 9);
    test_read_file(path, &size);
    assert_true(truncate(path, (off_t)size - 50) == 0 && truncate(path, (off_t)size + 9000) == 0);
    assert_counts_up(play_well(path, NULL), 9);

    bag_writer bag = bag_begin(test_path("open.db3"), styles[7]);
    sqlite3_exec(bag.database, "COMMIT; PRAGMA journal_mode = WAL", NULL, NULL, NULL);
    add_frames(&bag, 0, 9);
    assert_true(test_file_exists(test_path("open.db3-wal")));
    assert_counts_up(play_well(bag.path, NULL), 9);
    sqlite3_exec(bag.database, "BEGIN", NULL, NULL, NULL); /* for the writer to commit */
    bag_end(&bag);
}

static vxr_status play_changed(bag_style style, size_t offset, uint64_t value, size_t count)
{
    size_t size;
    const char *path = write_bag("changed.mcap", style, 0, 5);
    char *bytes = (char *)test_read_file(path, &size);
    memcpy(bytes + offset, &value, count);
    test_write_file(path, bytes, size);
    return play(path, NULL)->status;
}

static void damage_and_false_sizes_are_named(void **state)
{
    (void)state;
    enum {
        LENGTH = 9,
        UNPACKED_SIZE = 33,
        CONTENTS = 90
    };
    assert_fails(play_changed(styles[1], CONTENTS, 0x55, 1), VXR_ERROR_FORMAT, "changed.mcap",
                 "at byte 8", "checksum");
    assert_fails(play_changed(styles[3], CONTENTS - 37, 0, 8), VXR_ERROR_FORMAT, "damaged");
    assert_fails(play_changed(styles[3], LENGTH, UINT64_MAX, 8), VXR_ERROR_FORMAT, "length");
    assert_fails(play_changed(styles[3], UNPACKED_SIZE, 1ULL << 40, 8), VXR_ERROR_LIMIT, "1.0 GiB");
    assert_fails(play_changed(styles[3], UNPACKED_SIZE, 1 << 30, 8), VXR_ERROR_FORMAT, "claims");
    assert_fails(play_changed(styles[3], UNPACKED_SIZE, 10, 8), VXR_ERROR_FORMAT, "more than");
    assert_fails(play_changed(styles[4], 9, '1', 1), VXR_ERROR_FORMAT, "format 2.0");
}

/* More than can be held, so some frames are read again from their places. */
static void any_order_in_the_file_gives_the_order_of_time(void **state)
{
    (void)state;
    enum {
        COUNT = 40,
        SIDE = 1000
    };
    static const int kinds[] = {2, 7};
    for (size_t k = 0; k < VXR_COUNT_OF(kinds); k++) {
        bag_writer bag = bag_begin(test_path("shuffled.bag"), styles[kinds[k]]);
        for (int i = 0; i < COUNT; i++)
            add_frame(&bag, i * 7 % COUNT, SIDE);
        for (int i = 0; i <= COUNT; i++)
            add_pose(&bag, i * 11 % (COUNT + 1) - 0.5);
        add_camera(&bag, SIDE);
        bag_end(&bag);
        assert_counts_up(play_well(bag.path, NULL), COUNT);
    }
}

static size_t peak_heap(int frames)
{
    const char *path = write_bag("long.mcap", styles[2], 0, frames);
    const size_t before = mallinfo2().uordblks + mallinfo2().hblkhd;
    size_t peak = before;
    vxr_recording *recording = NULL;
    const vxr_recorded_frame *frame;
    assert_ok(vxr_recording_open(&recording, path, OPTIONS(.threads = 1)));
    for (int i = 0; i < frames; i++) {
        assert_ok(vxr_recording_next(recording, &frame));
        if (i % 100 == 0)
            peak = VXR_MAX(peak, mallinfo2().uordblks + mallinfo2().hblkhd);
    }
    vxr_recording_close(&recording);
    return peak - before;
}

static void memory_does_not_grow_with_the_length(void **state)
{
    (void)state;
    const size_t short_run = peak_heap(2000);
    if (short_run == 0)
        skip(); /* a sanitizer has replaced malloc */
    assert_in_range(peak_heap(20000), 0, short_run + 20000);
}

static void lack_of_memory_is_survived(void **state)
{
    (void)state;
    play_without_memory(write_bag("small/a.mcap", styles[3], 0, 2), NULL);
    test_write_text(test_path("small/metadata.yaml"),
                    "rosbag2_bagfile_information: {relative_file_paths: [a.mcap]}");
    play_without_memory(test_path("small"), NULL);
    play_without_memory(write_bag("small.db3", styles[7], 0, 2), NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_container_gives_the_same_frames),
        cmocka_unit_test(a_split_bag_is_read_as_one),
        cmocka_unit_test(a_file_compressed_as_a_whole_is_unpacked),
        cmocka_unit_test(a_bag_cut_anywhere_gives_its_whole_frames),
        cmocka_unit_test(a_database_that_lost_its_upper_pages_still_gives_its_rows),
        cmocka_unit_test(what_a_killed_recorder_leaves_is_read),
        cmocka_unit_test(damage_and_false_sizes_are_named),
        cmocka_unit_test(any_order_in_the_file_gives_the_order_of_time),
        cmocka_unit_test(memory_does_not_grow_with_the_length),
        cmocka_unit_test(lack_of_memory_is_survived),
    };
    return test_main(tests);
}
