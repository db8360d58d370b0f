/* Inputs as people have them give the right map, or a message that says what is wrong. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <voxrig/io/image_file.h>
#include <voxrig/io/rig_player.h>

#include "recordings/bag_writer.h"
#include "rigging.h"

#define CAMERA "room/depth0"

static void simulate_once(void)
{
    if (!test_file_exists(test_path("room")))
        run_well("voxrig simulate -o room --device cpu --cameras 1 --stereo 0 --frames 12 --size "
                 "96x54 && "
                 "voxrig map " CAMERA " --voxel 0.1 -o right.vxm");
}

static vxr_snapshot *read_map(const char *name)
{
    vxr_snapshot *map = NULL;
    assert_ok(vxr_map_file_read(test_path("%s", name), &map, NULL));
    return map;
}

/* The share of the occupied voxels that the map from these arguments and the right one have in
 * common. Only the rounding of poses parts them. */
static double agreement(const char *arguments)
{
    run_well(test_format("voxrig map %s --voxel 0.1 -o made.vxm", arguments));
    vxr_snapshot *made = read_map("made.vxm"), *right = read_map("right.vxm");
    vxr_voxels *one = NULL, *other = NULL;
    assert_ok(vxr_snapshot_occupied(made, &one));
    assert_ok(vxr_snapshot_occupied(right, &other));
    size_t shared = 0;
    for (size_t i = 0; i < one->count; i++)
        shared += vxr_snapshot_voxel(right, one->voxels[i]) >= 0;
    const double share = (double)shared / (double)(one->count + other->count - shared);
    vxr_voxels_destroy(&one);
    vxr_voxels_destroy(&other);
    vxr_snapshot_destroy(&made);
    vxr_snapshot_destroy(&right);
    return share;
}

static void print_pose(FILE *file, const vxr_pose *pose)
{
    for (int i = 0; i < 12; i++)
        fprintf(file, "%.17g%c", pose->matrix[i / 4][i % 4], i < 11 ? ' ' : '\n');
}

/* The poses of a body on which the camera's optical frame has the pose `camera`. */
static void write_body_poses(const char *name, const vxr_pose *camera)
{
    vxr_image_list *list = NULL;
    assert_ok(vxr_image_list_create(&list, test_path(CAMERA), NULL));
    FILE *file = fopen(test_path("%s", name), "we");
    assert_non_null(file);
    const vxr_pose back = vxr_pose_invert(camera);
    for (size_t i = 0; i < list->count; i++) {
        const vxr_pose body = vxr_pose_compose(&list->images[i].pose, &back);
        print_pose(file, &body);
    }
    fclose(file);
    vxr_image_list_destroy(&list);
}

static void a_mounting_places_the_camera_on_the_body(void **unused)
{
    (void)unused;
    simulate_once();
    const vxr_pose turned = {{{0, -1, 0, 0.1}, {1, 0, 0, 0.2}, {0, 0, 1, 0.3}}};
    write_body_poses("markers.txt", &turned);
    test_write_text(test_path("matrix.txt"), "0 -1 0 0.1\n1 0 0 0.2\n0 0 1 0.3\n0 0 0 1\n");
    test_write_text(test_path("row.txt"), "0.1 0.2 0.3 0 0 0.70710678119 0.70710678119\n");
    test_write_text(test_path("keys.yaml"),
                    "position: [0.1, 0.2, 0.3]\nrpy: [0, 0, 1.57079632679]\n");
    test_write_text(test_path("mounted.yaml"), "cameras: [{recording: " CAMERA
                                               ", poses: markers.txt, mounting: matrix.txt}]\n");
    assert_true(agreement(CAMERA " --poses markers.txt") < 0.5);
    assert_true(agreement(CAMERA " --poses markers.txt --mounting matrix.txt") > 0.98);
    assert_true(agreement(CAMERA " --poses markers.txt --mounting row.txt") > 0.98);
    assert_true(agreement(CAMERA " --poses markers.txt --mounting keys.yaml") > 0.98);
    assert_true(agreement("mounted.yaml") > 0.98);
    assert_contains(test_shell("voxrig map " CAMERA " --mounting markers.txt -o no.vxm").err,
                    "holds 12 poses, and a mounting is one");

    /* The file places a frame with x forward, y left and z up. */
    const vxr_pose link = {{{0, 0, 1, 0}, {-1, 0, 0, 0}, {0, -1, 0, 0}}};
    const vxr_pose optical = vxr_pose_compose(&turned, &link);
    write_body_poses("base.txt", &optical);
    assert_true(agreement(CAMERA " --poses base.txt --mounting matrix.txt --axes ros") > 0.98);
}

static void ned_axes_are_named_and_taken(void **unused)
{
    (void)unused;
    simulate_once();
    write_body_poses("ned.txt", &(vxr_pose){{{0, 0, 1, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}}});
    assert_contains(run_well("voxrig map " CAMERA " --poses ned.txt --voxel 0.2 -o no.vxm").err,
                    "--axes ned");
    assert_true(agreement(CAMERA " --poses ned.txt --axes ned") > 0.98);
    test_write_text(test_path("ned.yaml"),
                    "cameras: [{recording: " CAMERA ", poses: ned.txt, axes: ned}]\n");
    assert_true(agreement("ned.yaml") > 0.98);
}

#define NUMBER_THE_IMAGES(pattern)                                                                 \
    "i=0; for f in " CAMERA "/depth/*; do i=$((i + 1)); cp $f $(printf " pattern " $i); done; "

static void an_id_column_names_the_images(void **unused)
{
    (void)unused;
    simulate_once();
    const test_outcome outcome = run_well("mkdir ids; " NUMBER_THE_IMAGES(
        "ids/%d.png") "cp " CAMERA "/camera-intrinsics.txt ids; "
                      "{ echo '#timestamp x y z qx qy qz qw id'; grep -v '^#' " CAMERA
                      "/groundtruth.txt | "
                      "awk 'NR != 5 { print $0, NR }'; } >ids.txt; "
                      "cp -r " CAMERA " fewer; grep -v '^#' " CAMERA
                      "/depth.txt | sed 5d >fewer/depth.txt; "
                      "voxrig map fewer -o fewer.vxm --quiet && "
                      "voxrig map ids --poses ids.txt --depth-scale 0.0002 -o - | cmp - fewer.vxm");
    assert_contains(outcome.err,
                    "skipped 1 of 12 frames for lack of a pose; the first is ids/5.png");
}

static void replica_s_layout_is_found(void **unused)
{
    (void)unused;
    simulate_once();
    run_well("mkdir -p replica/office/results; " NUMBER_THE_IMAGES(
        "replica/office/results/depth%06d.png") "echo colour "
                                                ">replica/office/results/frame000001.jpg");
    const vxr_pose itself = vxr_pose_identity();
    write_body_poses("replica/office/traj.txt", &itself);
    vxr_recording *recording = NULL;
    assert_ok(vxr_recording_open(&recording, test_path(CAMERA), NULL));
    const vxr_intrinsics *lens = &vxr_recording_sensor(recording, 0)->intrinsics;
    test_write_text(test_path("replica/cam_params.json"),
                    test_format("{\"camera\": {\"w\": 96, \"h\": 54, \"fx\": %.17g, \"fy\": %.17g, "
                                "\"cx\": %.17g, \"cy\": %.17g, \"scale\": 5000}}",
                                lens->fx, lens->fy, lens->cx, lens->cy));
    vxr_recording_close(&recording);
    assert_true(agreement("replica/office") > 0.98);
    assert_true(agreement("replica/office/results --poses replica/office/traj.txt --intrinsics "
                          "replica/cam_params.json") > 0.98);
}

static const char *warnings_for_times(const char *times)
{
    run_well(test_format("rm -rf timed && mkdir timed && i=0 && for t in %s; do "
                         "cp " CAMERA "/depth/*0.000000.png timed/$((i += 1)).png; "
                         "echo $t >>timed/times.txt; done && cp " CAMERA
                         "/camera-intrinsics.txt timed",
                         times));
    return run_well(
               "voxrig map timed --static --depth-scale 0.0002 --voxel 0.2 --quiet -o timed.vxm")
        .err;
}

static void times_that_go_back_repeat_or_jump_are_noticed(void **unused)
{
    (void)unused;
    simulate_once();
    assert_string_equal(warnings_for_times("1.0 1.1 1.2 1.3 1.4 1.5"), "");
    assert_string_equal(warnings_for_times("1.3 1.4 1.5 1.0 1.1 1.2"), "");
    assert_string_equal(warnings_for_times("1.5 1.4 1.3 1.2 1.1 1.0"), "");
    assert_contains(warnings_for_times("1.0 1.1 1.2 1.3 1.05 1.15 1.25"),
                    "goes back by 0.25 s at timed/5.png");
    assert_contains(warnings_for_times("0 0.1 0.2 0 0.1 0.2"), "goes back by 0.2 s at timed/4.png");
    assert_contains(warnings_for_times("1.0 1.1 1.1 1.2"),
                    "1 of the 4 images of timed have the time");
    assert_contains(warnings_for_times("0 1700000000.0 1700000000.1 1700000000.2"),
                    "jumps by 1.7e+09 s from timed/1.png");
}

/* A ring of readings at this distance, and one at twice that. */
static void write_lidar_bag(const char *name, float distance, int scans)
{
    enum {
        READINGS = 200
    };
    float points[READINGS][3];
    for (int i = 0; i < READINGS; i++) {
        const float reach = i ? distance : 2 * distance, angle = 0.03F * (float)i;
        memcpy(points[i], (float[]){reach * cosf(angle), reach * sinf(angle), 0.01F},
               sizeof *points);
    }
    bag_writer bag = bag_begin(test_path("%s", name), (bag_style){BAG_MCAP});
    bag_camera_info(&bag, (bag_stamp){"/camera_info", "base", 1}, (bag_camera){32, 24, 60});
    vxr_pixels wall = wall_pixels(&small_lens, 1025);
    bag_image(&bag, (bag_stamp){"/depth", "base", 1}, "16UC1", &wall);
    for (int i = 1; i <= scans; i++)
        bag_cloud(&bag, (bag_stamp){"/points", "base", i}, points[0], READINGS);
    vxr_pixels_destroy(&wall);
    bag_end(&bag);
}

static test_outcome map_lidar(const char *options, double voxel)
{
    const test_outcome outcome = run_well(test_format(
        "voxrig map lidar.mcap --topic /points --static --json -o lidar.vxm %s", options));
    assert_true(test_json_number(outcome.out, "voxel") == voxel);
    return outcome;
}

static void a_lidar_alone_gets_a_range_and_a_voxel_that_suit(void **unused)
{
    (void)unused;
    write_lidar_bag("lidar.mcap", 3, 2);
    assert_contains(map_lidar("", 0.05).err, "rays reach 5 m and voxels are 0.05 m");

    write_lidar_bag("lidar.mcap", 55, 2);
    test_outcome outcome = map_lidar("", 0.2);
    assert_contains(outcome.err, "rays reach 70 m and voxels are 0.2 m; --max-range and --voxel");
    assert_true(test_json_number(outcome.out, "occupied") == 199);

    /* Whoever gives either, or a camera, keeps the usual defaults. */
    outcome = map_lidar("--voxel 0.3", 0.3);
    assert_true(test_json_number(outcome.out, "occupied") == 0);
    assert_contains(outcome.err, "readings of /points lie beyond the range of 5 m");
    assert_contains(map_lidar("--resume lidar.vxm --start 1", 0.3).err, "rays reach 70 m;");
    assert_null(strstr(map_lidar("--max-range 60", 0.05).err, "rays reach"));
    assert_null(strstr(map_lidar("--topic /depth", 0.05).err, "rays reach"));

    /* One finished cloud loses no point. */
    write_lidar_bag("lidar.mcap", 20, 1);
    assert_true(test_json_number(map_lidar("", 0.1).out, "occupied") == 200);
}

static void clean_takes_recordings_and_warns_of_blank_frames(void **unused)
{
    (void)unused;
    simulate_once();
    assert_contains(run_well("voxrig clean " CAMERA "/depth --max-depth 0.6 -o blank").err,
                    "12 of the 12 frames have no reading left");
    const test_outcome outcome =
        run_well("voxrig clean " CAMERA " --max-depth 3 --flying -o cleaned && "
                 "voxrig map " CAMERA " --max-depth 3 --flying -o filtered.vxm && "
                 "voxrig map cleaned --poses " CAMERA "/groundtruth.txt --intrinsics " CAMERA
                 "/camera-intrinsics.txt --depth-scale 0.0002 -o - | cmp - filtered.vxm");
    assert_contains(outcome.err, "a unit of depth is 0.0002 m");
    assert_null(strstr(outcome.err, "warning"));

    write_lidar_bag("both.mcap", 3, 1);
    run_well("voxrig clean both.mcap --topic /depth --max-depth 2 -o from_bag");
    vxr_pixels cleaned = {0}, wall = wall_pixels(&small_lens, 1025);
    assert_ok(vxr_image_file_read(test_path("from_bag/1.000000.png"), &cleaned));
    assert_pixels_equal(&cleaned, &wall);
    vxr_pixels_destroy(&cleaned);
    vxr_pixels_destroy(&wall);
    assert_contains(test_shell("voxrig clean both.mcap --topic /points -o no").err,
                    "not the depth images");
}

static void info_describes_a_rig(void **unused)
{
    (void)unused;
    simulate_once();
    const char *json = run_well("voxrig info room --json").out;
    assert_contains(json, "\"format\": \"rig.yaml\", \"frames\": 12, \"posed_frames\": 12");
    assert_contains(json, "\"name\": \"depth0\"");
    test_write_text(test_path("short/body.txt"), "0 0 0 0 0 0 0 1\n0.5 1 0 0 0 0 0 1\n");
    test_write_text(test_path("short/rig.yaml"),
                    "poses: body.txt\ncameras: [recording: ../" CAMERA "]\n");
    assert_true(
        test_json_number(run_well("voxrig info short/rig.yaml --json").out, "posed_frames") == 3);
    assert_contains(run_well("rm short/body.txt; voxrig info short").out,
                    "rig.yaml, line 1: poses");
}

/* The third frame is a pipe, which holds the replay until it has saved. */
static void a_guess_is_made_and_said_once_in_a_run(void **unused)
{
    (void)unused;
    simulate_once();
    const test_outcome outcome =
        run_well("cp -r " CAMERA
                 " slow; next=$(ls slow/depth/* | sed -n 3p); mv $next next.png; mkfifo $next; "
                 "voxrig map slow --threads 1 --save-every 0.01 -o run.yaml & "
                 "timeout 60 sh -c 'until [ -f run.partial.yaml ]; do sleep 0.01; done'; cat "
                 "next.png >$next; wait $!");
    const char *said = strstr(outcome.err, "run.partial.yaml covers");
    assert_non_null(said);
    assert_null(strstr(said, "run.yaml covers"));
    assert_false(test_file_exists(test_path("run.partial.pgm")));
}

/* Sensors that take turns, each with its own rate, through queues of every length. */
static void many_topics_never_wait_for_each_other(void **unused)
{
    (void)unused;
    enum {
        TOPICS = 9
    };
    uint64_t state = 5, frames = 0;
    bag_writer bag = bag_begin(test_path("many.mcap"), (bag_style){BAG_MCAP});
    for (int tick = 0; tick < 40; tick++) {
        for (int topic = 0; topic < TOPICS; topic++) {
            if (tick && test_random_between(&state, 0, topic))
                continue;
            const float point[] = {(float)test_random_between(&state, 1, 3), 0.01F, 0.01F};
            bag_cloud(&bag, (bag_stamp){test_format("/l%d", topic), "base", 1 + tick}, point, 1);
            frames++;
        }
    }
    bag_end(&bag);
    for (int queue = 1; queue <= 3; queue++) {
        test_write_text(
            test_path("many.yaml"),
            test_format("cameras:\n  - &all {recording: many.mcap, static: true, queue: %d,"
                        " topics: [/l0, /l1, /l2, /l3, /l4, /l5, /l6, /l7, /l8]}\n  - *all\n",
                        queue));
        const char *json =
            run_well(test_format("voxrig rig many.yaml --json -o %d.vxm", queue)).out;
        assert_true(test_json_number(json, "frames") == 2 * (double)frames);
        assert_true(test_files_equal(test_path("%d.vxm", queue), test_path("1.vxm")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mounting_places_the_camera_on_the_body),
        cmocka_unit_test(ned_axes_are_named_and_taken),
        cmocka_unit_test(an_id_column_names_the_images),
        cmocka_unit_test(replica_s_layout_is_found),
        cmocka_unit_test(times_that_go_back_repeat_or_jump_are_noticed),
        cmocka_unit_test(a_lidar_alone_gets_a_range_and_a_voxel_that_suit),
        cmocka_unit_test(clean_takes_recordings_and_warns_of_blank_frames),
        cmocka_unit_test(info_describes_a_rig),
        cmocka_unit_test(a_guess_is_made_and_said_once_in_a_run),
        cmocka_unit_test(many_topics_never_wait_for_each_other),
    };
    return test_main(tests);
}
