/* Scratch files, and running the command. */
#include <ftw.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

typedef struct kept {
    struct kept *next;
    char text[];
} kept;

static kept *all_kept;
static char scratch[PATH_MAX];
static pid_t scratch_owner;

static char *keep(size_t bytes)
{
    kept *item = calloc(1, sizeof *item + bytes + 1);
    if (!item)
        abort();
    item->next = all_kept;
    all_kept = item;
    return item->text;
}

static char *format_list(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *text = keep(length);
    vsnprintf(text, length + 1, format, arguments);
    return text;
}

#define FORMAT_INTO(text, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        text = format_list(format, arguments);                                                     \
        va_end(arguments);                                                                         \
    } while (0)

const char *test_format(const char *format, ...)
{
    const char *text;
    FORMAT_INTO(text, format);
    return text;
}

static const char *data_folder(void)
{
    static char folder[PATH_MAX];
    const char *given = getenv("VOXRIG_DATA");
    return realpath(given && *given ? given : "../shared/data", folder);
}

bool test_has_data(void)
{
    if (!data_folder())
        puts("skipped: VOXRIG_DATA names no folder of real data");
    return data_folder();
}

const char *test_data_path(const char *relative)
{
    assert_non_null(data_folder());
    return test_format("%s/%s", data_folder(), relative);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static const char *scratch_folder(void)
{
    if (!scratch[0]) {
        const char *temporary = getenv("TMPDIR");
        snprintf(scratch, sizeof scratch, "%s/voxrig-test-XXXXXX", temporary ? temporary : "/tmp");
        assert_non_null(mkdtemp(scratch));
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    return scratch;
}

const char *test_path(const char *format, ...)
{
    const char *relative;
    FORMAT_INTO(relative, format);
    char *path = (char *)test_format("%s/%s", scratch_folder(), relative);
    for (char *slash = path + strlen(scratch); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return path;
}

void test_write_file(const char *path, const void *data, size_t bytes)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(bytes ? fwrite(data, 1, bytes, file) : 0, bytes);
    assert_int_equal(fclose(file), 0);
}

void test_write_text(const char *path, const char *text)
{
    test_write_file(path, text, strlen(text));
}

const char *test_read_file(const char *path, size_t *bytes)
{
    struct stat status = {0};
    if (stat(path, &status))
        fail_msg("%s does not exist", path);
    char *contents = keep((size_t)status.st_size);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(contents, 1, (size_t)status.st_size, file), status.st_size);
    fclose(file);
    if (bytes)
        *bytes = (size_t)status.st_size;
    return contents;
}

bool test_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool test_files_equal(const char *path, const char *other)
{
    size_t size, other_size;
    const char *a = test_read_file(path, &size), *b = test_read_file(other, &other_size);
    return size == other_size && memcmp(a, b, size) == 0;
}

/* Test programs are in tests/, one level below the command. */
static const char *build_folder(void)
{
    static char folder[PATH_MAX];
    assert_non_null(realpath("/proc/self/exe", folder));
    for (int level = 0; level < 2; level++)
        *strrchr(folder, '/') = '\0';
    return folder;
}

test_outcome test_shell(const char *format, ...)
{
    const char *line;
    FORMAT_INTO(line, format);
    const char *script =
        "cd \"$1\" && export PATH=\"$2:$PATH\" VOXRIG_DEVICE=\"$3\" DATA=\"$4\" && "
        "exec sh -c \"$5\" </dev/null >\"$6.out\" 2>\"$6.err\"";
    const char *log = test_path(".shell/last");
    const char *arguments[] = {"sh",
                               "-c",
                               script,
                               "sh",
                               scratch_folder(),
                               build_folder(),
                               test_device_name(),
                               data_folder() ? data_folder() : "",
                               line,
                               log,
                               NULL};
    pid_t child;
    int status;
    assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, (char **)arguments, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);

    test_outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)};
    outcome.out = test_read_file(test_format("%s.out", log), &outcome.out_bytes);
    outcome.err = test_read_file(test_format("%s.err", log), NULL);
    /* A sanitizer's exit status is the same as that of an expected failure. */
    if (strstr(outcome.err, "Sanitizer") || strstr(outcome.err, "runtime error:"))
        fail_msg("%s\n%s", line, outcome.err);
    return outcome;
}

double test_json_number(const char *json, const char *key)
{
    const char *label = test_format("\"%s\":", key), *found = strstr(json, label);
    assert_contains(json, label);
    if (!found)
        return 0;
    char *end;
    const double number = strtod(found + strlen(label), &end);
    assert_ptr_not_equal(end, found + strlen(label));
    return number;
}
