#include <stdio.h>
#include <unistd.h>

#include <voxrig/io/image_file.h>

#include "base/common.h"
#include "playback.h"

#define LENS "4,4,4,3"
#define LENS_MATRIX "4 0 4\n0 4 3\n0 0 1\n"

static void write_image(const char *path, int width, vxr_format format, int value)
{
    vxr_pixels pixels = {0};
    assert_ok(vxr_pixels_create(&pixels, width, 6, format));
    if (format == VXR_F32)
        *(float *)pixels.data = (float)value;
    else
        *(uint16_t *)pixels.data = (uint16_t)value;
    assert_ok(vxr_image_file_write(path, &pixels));
    vxr_pixels_destroy(&pixels);
}

static void write_depth(const char *path, int value)
{
    write_image(path, 8, VXR_U16, value);
}

static const char *matrix_at(int x)
{
    return test_format("1 0 0 %d\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", x);
}

/* Frame i has the first sample 1000 + i and the position x = i. */
static const char *write_7scenes(const char *name, int count)
{
    for (int i = 0; i < count; i++) {
        write_depth(test_path("%s/frame-%06d.depth.png", name, i), 1000 + i);
        test_write_text(test_path("%s/frame-%06d.pose.txt", name, i), matrix_at(i));
    }
    test_write_text(test_path("%s/camera-intrinsics.txt", name), LENS_MATRIX);
    return test_path("%s", name);
}

static void assert_counts_up(const playback *played, int count)
{
    assert_int_equal(played->count, count);
    for (int i = 0; i < count; i++) {
        assert_near(played->frames[i].first, 1000 + i);
        assert_pose(&played->frames[i].pose, i, 0, 0, 0);
    }
}

static const char *write_tum(void)
{
    for (int i = 0; i < 4; i++)
        write_depth(test_path("tum caf\xC3\xA9/depth/take %d.png", i), 1000 + i);
    test_write_text(test_path("tum caf\xC3\xA9/Depth.TXT"),
                    "# timestamp filename\r\n10.3 depth/take 2.png\r\n9.9 depth/take 0.png\r\n"
                    "10.1\tdepth\\take 1.png\r\n11 \"depth/take 3.png\"");
    test_write_text(test_path("tum caf\xC3\xA9/groundtruth.txt"),
                    "10 0 0 0 0 0 0 1\n10.4 4 0 0 0 0 0 1\n12 20 0 0 0 0 0 1\n");
    return test_path("tum caf\xC3\xA9");
}

static void tum_poses_are_interpolated_and_frames_without_one_are_counted(void **state)
{
    (void)state;
    const char *folder = write_tum();
    const playback *played = play_well(folder, OPTIONS(.calibration = LENS));
    assert_true(played->count == 2 && played->skipped == 2 && played->total == 4);
    assert_true(played->sensors[0].depth_scale == 0.0002);
    assert_near(played->frames[1].time, 10.3);
    assert_near(played->frames[1].first, 1002);
    assert_pose(&played->frames[0].pose, 1, 0, 0, 0);
    assert_pose(&played->frames[1].pose, 3, 0, 0, 0);
    assert_contains(played->warnings, "skipped 2 of 4");
    assert_contains(played->warnings, "take 0.png: it comes before the first pose");

    played = play_well(folder, OPTIONS(.calibration = LENS, .max_gap = 2, .depth_scale = 0.004));
    assert_pose(&played->frames[2].pose, 10, 0, 0, 0);
    assert_true(played->sensors[0].depth_scale == 0.004);
}

static void what_is_missing_is_named_with_its_flag(void **state)
{
    (void)state;
    assert_fails(play(write_tum(), NULL)->status, VXR_ERROR_ARGUMENT, "intrinsics are missing",
                 "calibration = fx,fy,cx,cy");
    write_depth(test_path("bare/1.png"), 1);
    assert_fails(play(test_path("bare"), NULL)->status, VXR_ERROR_ARGUMENT, "calibration",
                 "poses = FILE", "is_static = true");
    assert_fails(play(test_path("bare"), OPTIONS(.world_frame = "map"))->status, VXR_ERROR_ARGUMENT,
                 "world_frame is for bags");
    assert_fails(play(test_path("nowhere"), NULL)->status, VXR_ERROR_IO, "nowhere", "No such file");
    assert_fails(play(test_path("bare/1.png"), NULL)->status, VXR_ERROR_FORMAT, "1.png", "folder");
    test_write_text(test_path("empty/notes.txt"), "");
    assert_fails(play(test_path("empty"), NULL)->status, VXR_ERROR_FORMAT, "empty", "no images");

    const char *other_clock = test_path("other.txt");
    test_write_text(other_clock, "500 0 0 0 0 0 0 1\n");
    assert_fails(play(write_tum(), OPTIONS(.calibration = LENS, .poses = other_clock))->status,
                 VXR_ERROR_FORMAT, "other.txt", "500.000", "9.900", "one clock");
}

static void frames_come_in_order_on_any_count_of_threads(void **state)
{
    (void)state;
    const char *folder = write_7scenes("kitchen", 150);
    write_image(test_path("kitchen/frame-000000.color.png"), 8, VXR_U8C3, 0);
    for (int threads = 1; threads < 10; threads += 4) {
        const playback *played = play_well(folder, OPTIONS(.threads = threads));
        assert_counts_up(played, 150);
        assert_true(played->sensors[0].depth_scale == 0.001);
        assert_true(played->sensors[0].intrinsics.width == 8 &&
                    played->sensors[0].intrinsics.cy == 3);
        assert_string_equal(played->warnings, "");
    }
}

/* Every upload is queued before any is looked at, while the ring of pinned images goes round. */
static vxr_status upload_pinned(vxr_device *device, void *folder)
{
    enum {
        COUNT = 12
    };
    vxr_recording *recording = NULL;
    vxr_stream *stream = NULL;
    vxr_image uploaded[COUNT] = {0};
    const int threads = vxr_allocation_failure_pending() ? 1 : 2;
    vxr_status status = vxr_stream_create(&stream, device);
    status = status ? status : vxr_recording_open(&recording, folder, OPTIONS(.threads = threads));
    status = status ? status : vxr_recording_pin(recording, device);
    for (int i = 0; i < COUNT && !status; i++) {
        const vxr_recorded_frame *frame;
        status = vxr_recording_next(recording, &frame);
        status = status ? status : vxr_image_create(&uploaded[i], device, 8, 6, VXR_U16, NULL);
        status = status ? status : vxr_image_copy(stream, frame->pinned, uploaded[i]);
    }
    if (!status)
        assert_fails(vxr_recording_pin(recording, device), VXR_ERROR_ARGUMENT, "before the first");
    vxr_recording_close(&recording);
    for (int i = 0; i < COUNT; i++) {
        uint16_t samples[6][8];
        const vxr_pixels pixels = {samples, 0, 8, 6, VXR_U16};
        if (!status && !(status = vxr_image_download(stream, uploaded[i], &pixels)))
            assert_int_equal(samples[0][0], 1000 + i);
        vxr_image_release(&uploaded[i]);
    }
    vxr_stream_destroy(&stream);
    return status;
}

static void pinned_frames_are_not_reused_before_their_upload(void **state)
{
    (void)state;
    char *folder = (char *)write_7scenes("pinned", 12);
    assert_ok(upload_pinned(test_device(), folder));
    if (!test_on_gpu()) /* where hundreds of fresh devices take minutes */
        test_each_allocation_failing(upload_pinned, folder);
}

static void intrinsics_are_found_above_a_sequence(void **state)
{
    (void)state;
    write_7scenes("scene/seq-01", 2);
    assert_int_equal(rename(test_path("scene/seq-01/camera-intrinsics.txt"),
                            test_path("scene/camera-intrinsics.txt")),
                     0);
    assert_counts_up(play_well(test_path("scene"), NULL), 2);
    assert_counts_up(play_well(test_path("scene/seq-01/"), NULL), 2);
    write_7scenes("scene/seq-02", 1);
    assert_fails(play(test_path("scene"), NULL)->status, VXR_ERROR_ARGUMENT, "seq-01", "seq-02");
}

static void a_bad_frame_is_named_and_the_next_one_follows(void **state)
{
    (void)state;
    const char *folder = write_7scenes("damaged", 6);
    assert_int_equal(truncate(test_path("damaged/frame-000001.depth.png"), 45), 0);
    write_image(test_path("damaged/frame-000002.depth.png"), 9, VXR_U16, 0);
    write_image(test_path("damaged/frame-000003.depth.png"), 8, VXR_U8C3, 0);
    for (int threads = 1; threads <= 3; threads += 2) {
        write_depth(test_path("damaged/frame-000004.depth.png"), 0);
        vxr_recording *recording = NULL;
        const vxr_recorded_frame *frame;
        assert_ok(vxr_recording_open(&recording, folder, OPTIONS(.threads = threads)));
        remove(test_path("damaged/frame-000004.depth.png"));
        assert_ok(vxr_recording_next(recording, &frame));
        assert_fails(vxr_recording_next(recording, &frame), VXR_ERROR_FORMAT, "000001.depth.png");
        assert_fails(vxr_recording_next(recording, &frame), VXR_ERROR_FORMAT, "000002.depth.png",
                     "9x6", "8x6");
        assert_fails(vxr_recording_next(recording, &frame), VXR_ERROR_FORMAT, "000003", "colour");
        assert_fails(vxr_recording_next(recording, &frame), VXR_ERROR_IO, "000004", "No such file");
        assert_ok(vxr_recording_next(recording, &frame));
        assert_int_equal(*(const uint16_t *)frame->depth.data, 1005);
        vxr_recording_close(&recording);
    }
}

static void a_bad_pose_stops_the_run_before_it_starts_and_a_missing_one_is_counted(void **state)
{
    (void)state;
    const char *folder = write_7scenes("lost", 3), *pose = test_path("lost/frame-000001.pose.txt");
    test_write_text(pose, "1 0 0 nan\n0 1 0 0\n0 0 1 0\n0 0 0 1\n");
    assert_fails(play(folder, NULL)->status, VXR_ERROR_FORMAT, "000001.pose.txt", "not finite");
    const char *row = "-inf -inf -inf -inf\n";
    test_write_text(pose, test_format("%s%s%s%s", row, row, row, row));
    assert_int_equal(play_well(folder, NULL)->skipped, 1);
    remove(pose);
    const playback *played = play_well(folder, NULL);
    assert_true(played->count == 2 && played->skipped == 1);
    assert_contains(played->warnings, "frame-000001.depth.png: its pose is missing");
    remove(test_path("lost/frame-000002.depth.png"));
    assert_fails(play(folder, NULL)->status, VXR_ERROR_IO, "frame-000002.depth.png is missing");
}

static void a_plain_folder_is_taken_in_natural_order_in_every_format(void **state)
{
    (void)state;
    static const char *const extensions[] = {"png", "PGM", "tiff", "pfm", "npy"};
    const char *poses = test_path("rows.txt");
    test_write_text(poses, test_format("%s%s%s", matrix_at(0), matrix_at(1), matrix_at(2)));
    for (size_t i = 0; i < VXR_COUNT_OF(extensions); i++) {
        const char *extension = extensions[i];
        const vxr_format format = i < 3 ? VXR_U16 : VXR_F32;
        write_image(test_path("%s/d_2.%s", extension, extension), 8, format, 1000);
        write_image(test_path("%s/d_10.%s", extension, extension), 8, format, 1001);
        write_image(test_path("%s/d_100.%s", extension, extension), 8, format, 1002);
        const playback *played =
            play_well(test_path("%s", extension), OPTIONS(.calibration = LENS, .poses = poses));
        assert_counts_up(played, 3);
        assert_true(played->sensors[0].depth_scale == (format == VXR_U16 ? 0.001 : 1));
    }
    test_write_text(poses, matrix_at(0));
    assert_fails(play(test_path("png"), OPTIONS(.calibration = LENS, .poses = poses))->status,
                 VXR_ERROR_FORMAT, "rows.txt", "1 poses for 3 images");
    test_write_text(poses, "2 0 0 0 0 0 0 1\n3 9 0 0 0 0 0 1\n10 1 0 0 0 0 0 1\n100 2 0 0 0 0 0 1");
    assert_counts_up(play_well(test_path("png"), OPTIONS(.calibration = LENS, .poses = poses)), 3);
}

static void a_calibration_gives_its_scale_and_must_fit(void **state)
{
    (void)state;
    const char *folder = write_7scenes("sized", 1), *file = test_path("camera.json");
    const char *form =
        "{\"fx\": 4, \"fy\": 4, \"ppx\": 4, \"ppy\": 3, \"width\": %d, \"height\": 6, "
        "\"depth_scale\": 0.0001}";
    test_write_text(file, test_format(form, 8));
    assert_true(play_well(folder, OPTIONS(.calibration = file))->sensors[0].depth_scale == 0.0001);
    test_write_text(file, test_format(form, 16));
    assert_fails(play(folder, OPTIONS(.calibration = file))->status, VXR_ERROR_ARGUMENT, "sized",
                 "16x6", "8x6");
    const vxr_intrinsics lens = {.fx = 5, .fy = 5, .cx = 4, .cy = 3};
    assert_true(play_well(folder, OPTIONS(.intrinsics = &lens))->sensors[0].intrinsics.fx == 5);
}

static void eight_bit_images_are_depth_only_with_a_scale(void **state)
{
    (void)state;
    write_image(test_path("bytes/0.png"), 8, VXR_U8, 200);
    vxr_recording_options options = *OPTIONS(.calibration = LENS, .is_static = true);
    assert_fails(play(test_path("bytes"), &options)->status, VXR_ERROR_FORMAT, "0.png", "8 bits");
    options.depth_scale = 0.02;
    assert_near(play_well(test_path("bytes"), &options)->frames[0].first, 200);
}

static void assert_times(const char *folder, double first, double second)
{
    vxr_image_list *list = NULL;
    assert_ok(vxr_image_list_create(&list, test_path("%s", folder), NULL));
    assert_true(list->count == 2 && list->timed == (first != 0) && !list->has_poses);
    assert_near(list->images[0].time, first);
    assert_near(list->images[1].time, second);
    assert_true(test_file_exists(list->images[1].path));
    vxr_image_list_destroy(&list);
}

static void times_come_from_names_or_an_index(void **state)
{
    (void)state;
    static const char *const files[] = {"counted/9.png",
                                        "counted/10.png",
                                        "seconds/0.5.png",
                                        "seconds/0.25.png",
                                        "cam0/data/1403715273250000000.png",
                                        "cam0/data/1403715273500000000.png",
                                        "kitti/image_0/000000.png",
                                        "kitti/image_0/000001.png"};
    for (size_t i = 0; i < VXR_COUNT_OF(files); i++)
        test_write_text(test_path("%s", files[i]), "never opened");
    test_write_text(test_path("cam0/data.csv"), "#timestamp [ns],filename\n"
                                                "5000,1403715273250000000.png\n"
                                                "7000,1403715273500000000.png\n");
    test_write_text(test_path("kitti/times.txt"), "1.0e-01\n0,25\n");
    assert_times("counted", 0, 1);
    assert_times("seconds", 0.25, 0.5);
    assert_times("cam0/data", 1403715273.25, 1403715273.5);
    assert_times("cam0", 5e-6, 7e-6);
    assert_times("kitti/image_0/", 0.1, 0.25);

    test_write_text(test_path("counted/depth.txt"), "file,time\n9.png,2\n10.png,1\n");
    assert_times("counted", 1, 2);
    test_write_text(test_path("counted/depth.txt"), "time,file\nn/a,9.png\n1,10.png\n");
    assert_fails(play(test_path("counted"), NULL)->status, VXR_ERROR_FORMAT, "line 2", "n/a");
}

static void a_summary_needs_no_intrinsics(void **state)
{
    (void)state;
    vxr_recording_summary *summary = NULL;
    assert_ok(vxr_recording_summary_create(&summary, write_tum(), NULL));
    assert_string_equal(summary->layout, "TUM");
    assert_true(summary->frames == 4 && summary->posed_frames == 2 && summary->timed);
    assert_true(summary->start == 9.9 && summary->end == 11 && summary->sensor_count == 1);
    assert_true(summary->sensors[0]->intrinsics.width == 8 &&
                summary->sensors[0]->intrinsics.fx == 0);
    assert_contains(summary->obstacle, "calibration");
    vxr_recording_summary_destroy(&summary);
    assert_ok(vxr_recording_summary_create(&summary, write_tum(), OPTIONS(.calibration = LENS)));
    assert_null(summary->obstacle);
    vxr_recording_summary_destroy(&summary);
}

static void options_that_make_no_sense_are_refused(void **state)
{
    (void)state;
    const char *folder = write_tum();
    assert_fails(play(folder, OPTIONS(.depth_scale = -1))->status, VXR_ERROR_ARGUMENT,
                 "depth_scale");
    assert_fails(play(folder, OPTIONS(.max_gap = -1))->status, VXR_ERROR_ARGUMENT, "max_gap");
    assert_fails(play(folder, OPTIONS(.topic_count = 1))->status, VXR_ERROR_ARGUMENT, "topics");
    assert_fails(play(folder, OPTIONS(.poses = "p", .is_static = true))->status, VXR_ERROR_ARGUMENT,
                 "is_static", "poses");
    assert_fails(play(NULL, NULL)->status, VXR_ERROR_ARGUMENT, "path is NULL");
}

static vxr_status list_and_drop(vxr_device *device, void *folder)
{
    (void)device;
    vxr_image_list *list = NULL;
    const vxr_status status = vxr_image_list_create(&list, folder, NULL);
    vxr_image_list_destroy(&list);
    return status;
}

static void lack_of_memory_is_survived(void **state)
{
    (void)state;
    play_without_memory(write_tum(), OPTIONS(.calibration = LENS));
    play_without_memory(write_7scenes("small", 2), NULL);
    test_each_allocation_failing(list_and_drop, (void *)write_tum());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tum_poses_are_interpolated_and_frames_without_one_are_counted),
        cmocka_unit_test(what_is_missing_is_named_with_its_flag),
        cmocka_unit_test(frames_come_in_order_on_any_count_of_threads),
        cmocka_unit_test(pinned_frames_are_not_reused_before_their_upload),
        cmocka_unit_test(intrinsics_are_found_above_a_sequence),
        cmocka_unit_test(a_bad_frame_is_named_and_the_next_one_follows),
        cmocka_unit_test(a_bad_pose_stops_the_run_before_it_starts_and_a_missing_one_is_counted),
        cmocka_unit_test(a_plain_folder_is_taken_in_natural_order_in_every_format),
        cmocka_unit_test(a_calibration_gives_its_scale_and_must_fit),
        cmocka_unit_test(eight_bit_images_are_depth_only_with_a_scale),
        cmocka_unit_test(times_come_from_names_or_an_index),
        cmocka_unit_test(a_summary_needs_no_intrinsics),
        cmocka_unit_test(options_that_make_no_sense_are_refused),
        cmocka_unit_test(lack_of_memory_is_survived),
    };
    return test_main(tests);
}
