/* What holds for every format: a save is whole or leaves the old file, whatever stops it. */
#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "maps.h"

static const char *const extensions[] = {"vxm", "bt",   "ot",  "ply", "pcd",
                                         "csv", "yaml", "png", "html"};
static const char old_text[] = "the file that was there before";

static int files_in(const char *folder)
{
    DIR *entries = opendir(test_path("%s", folder));
    int count = 0;
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    if (entries)
        closedir(entries);
    return count;
}

static bool is_old(const char *path)
{
    return strcmp(test_read_file(path, NULL), old_text) == 0;
}

static int16_t speckles(vxr_voxel at, void *data)
{
    (void)data;
    return (at.x * 7 + at.y * 13 + at.z * at.x) % 5 ? (int16_t)(-1 - at.x * at.y) : TEST_OCCUPIED;
}

/* Long and thin, so that its picture is quickly drawn. */
static vxr_snapshot *small_map(void)
{
    return test_map_of(0.1, (vxr_voxel){0}, (vxr_voxel){199, 3, 2}, speckles, NULL);
}

/* Stops a saving process at each entry to and exit from a system call, since only those can change
 * a file, and sees what a kill then would leave. At stop `fatal` it does kill. Returns how many
 * stops found the old file. */
static int watch_save(const char *path, const char *whole, const vxr_snapshot *map, int fatal)
{
    test_write_text(path, old_text);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            _exit(TEST_SKIPPED);
        raise(SIGSTOP);
        _exit(vxr_map_file_write(path, map, NULL) != VXR_OK);
    }
    int status, olds = 0, broken = 0;
    for (int stop = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status); stop++) {
        if (is_old(path))
            olds++;
        else
            broken += !test_files_equal(path, whole);
        if (stop == fatal)
            kill(child, SIGKILL);
        else
            ptrace(PTRACE_SYSCALL, child, NULL, NULL);
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == TEST_SKIPPED)
        skip();
    assert_int_equal(broken, 0);
    assert_true(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 0);
    assert_true((WIFSIGNALED(status) && is_old(path)) || test_files_equal(path, whole));
    return olds;
}

static void a_kill_at_any_moment_leaves_the_old_file_or_the_new(void **state)
{
    (void)state;
    vxr_snapshot *map = small_map();
    for (size_t i = 0; i < VXR_COUNT_OF(extensions); i++) {
        const char *whole = test_save(test_format("whole/map.%s", extensions[i]), map, NULL);
        const char *path = test_path("killed/map.%s", extensions[i]);
        const int olds = watch_save(path, whole, map, -1);
        assert_true(olds > 6);
        for (int fatal = olds - 6; fatal <= olds; fatal += 3)
            watch_save(path, whole, map, fatal);
    }
    assert_true(test_files_equal(test_path("killed/map.pgm"), test_path("whole/map.pgm")));
    vxr_snapshot_destroy(&map);
}

static vxr_status save_within(size_t bytes, const char *path, const vxr_snapshot *map)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max});
    const vxr_status status = vxr_map_file_write(path, map, NULL);
    setrlimit(RLIMIT_FSIZE, &usual);
    return status;
}

static void running_out_of_space_leaves_the_old_file_alone(void **state)
{
    (void)state;
    vxr_snapshot *map = small_map();
    for (size_t i = 0; i < VXR_COUNT_OF(extensions); i++) {
        size_t size;
        const char *path =
            test_save(test_format("%s/map.%s", extensions[i], extensions[i]), map, NULL);
        test_read_file(path, &size);
        const int files = files_in(extensions[i]);
        test_write_text(path, old_text);
        for (size_t room = 0; room < size; room += size - 1) {
            assert_fails(save_within(room, path, map), VXR_ERROR_IO, path, "File too large");
            assert_true(is_old(path));
            assert_int_equal(files_in(extensions[i]), files);
        }
        const char *full = test_path("full.%s", extensions[i]);
        assert_int_equal(symlink("/dev/full", full), 0);
        assert_fails(vxr_map_file_write(full, map, NULL), VXR_ERROR_IO, full, "No space left");
    }
    /* Room for a costmap's YAML file but not for its image must leave the old pair. */
    test_write_text(test_path("yaml/map.pgm"), old_text);
    assert_fails(save_within(400, test_path("yaml/map.yaml"), map), VXR_ERROR_IO, "map.pgm");
    assert_true(is_old(test_path("yaml/map.yaml")) && is_old(test_path("yaml/map.pgm")));
    vxr_snapshot_destroy(&map);
}

typedef struct save {
    const char *path;
    const vxr_snapshot *map;
} save;

static vxr_status save_and_load(vxr_device *device, void *data)
{
    (void)device;
    const save *job = data;
    VXR_TRY(vxr_map_file_check(job->path));
    VXR_TRY(vxr_map_file_write(job->path, job->map, NULL));
    vxr_snapshot *read = NULL;
    const vxr_status status =
        vxr_map_file_kind(job->path) ? vxr_map_file_read(job->path, &read, NULL) : VXR_OK;
    assert_true(status == VXR_OK || !read);
    vxr_snapshot_destroy(&read);
    return status;
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    vxr_snapshot *map = small_map();
    for (size_t i = 0; i < VXR_COUNT_OF(extensions); i++)
        test_each_allocation_failing(save_and_load,
                                     &(save){test_path("memory/map.%s", extensions[i]), map});
    vxr_snapshot_destroy(&map);
    map = test_map_with(0.1, (vxr_voxel[]){{0, 0, 0}, {200000, 0, 0}}, 2);
    test_each_allocation_failing(save_and_load, &(save){test_path("memory/map.html"), map});
    assert_int_equal(files_in("memory"), VXR_COUNT_OF(extensions) + 1);
    vxr_snapshot_destroy(&map);
}

static void an_empty_map_is_written_in_every_format(void **state)
{
    (void)state;
    vxr_snapshot *map = test_map_with(0.1, NULL, 0);
    for (size_t i = 0; i < VXR_COUNT_OF(extensions); i++)
        assert_true(
            *test_read_file(test_save(test_format("empty.%s", extensions[i]), map, NULL), NULL));
    vxr_snapshot_destroy(&map);
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    vxr_snapshot *map = small_map(), *read = NULL;
    const char *path = test_path("never/map.png");
    const vxr_pose lost = {{{1, 0, 0, NAN}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    const vxr_camera_path paths[] = {{"lost", &lost, 1}, {"none", NULL, 1}};
    const struct {
        const vxr_map_write_options *options;
        const char *word;
    } wrong[] = {
        {VXR_OPTIONS(vxr_map_write_options, .up = (vxr_up)7), "up is 7"},
        {VXR_OPTIONS(vxr_map_write_options, .band_low = 2, .band_high = 1), "from 2 to 1"},
        {VXR_OPTIONS(vxr_map_write_options, .band_high = NAN), "band"},
        {VXR_OPTIONS(vxr_map_write_options, .path_count = 1), "paths"},
        {VXR_OPTIONS(vxr_map_write_options, .paths = paths, .path_count = 1), "pose 0"},
        {VXR_OPTIONS(vxr_map_write_options, .paths = paths + 1, .path_count = 1), "poses"},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(wrong); i++)
        assert_fails(vxr_map_file_write(path, map, wrong[i].options), VXR_ERROR_ARGUMENT,
                     wrong[i].word);
    assert_fails(vxr_map_file_write(path, NULL, NULL), VXR_ERROR_ARGUMENT, "snapshot");
    map->blocks[0].x = 99;
    assert_fails(vxr_map_file_write(path, map, NULL), VXR_ERROR_ARGUMENT, "vxr_snapshot_tidy");
    assert_int_equal(files_in("never"), 0);

    assert_fails(vxr_map_file_check("map.obj"), VXR_ERROR_ARGUMENT, "map.obj", ".vxm", ".html");
    assert_fails(vxr_map_file_check("maps.bt/kitchen"), VXR_ERROR_ARGUMENT, "kitchen");
    assert_fails(vxr_map_file_check("no/such/folder.bt"), VXR_ERROR_IO, "no/such");
    test_write_text(test_path("taken.pgm/file"), "");
    assert_fails(vxr_map_file_check(test_path("taken.yaml")), VXR_ERROR_IO, "taken.pgm");

    assert_fails(vxr_map_file_read("missing.vxm", &read, NULL), VXR_ERROR_IO, "missing.vxm",
                 "No such");
    assert_fails(vxr_map_file_read("tests", &read, NULL), VXR_ERROR_IO, "tests", "directory");
    assert_fails(vxr_map_file_read("LICENSE", &read, NULL), VXR_ERROR_FORMAT, "LICENSE",
                 "not a map");
    assert_fails(vxr_map_file_decode("nothing", NULL, 0, &read, NULL), VXR_ERROR_FORMAT, "empty");
    assert_null(vxr_map_file_kind("LICENSE"));
    vxr_snapshot_destroy(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kill_at_any_moment_leaves_the_old_file_or_the_new),
        cmocka_unit_test(running_out_of_space_leaves_the_old_file_alone),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(an_empty_map_is_written_in_every_format),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return test_main(tests);
}
