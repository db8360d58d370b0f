#include "fuzz.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "io/formats/files/files.h"

static const char *seed_folder; /* NULL if seeds are run as they are made */
static int seed_count;
static double cpu_limit;
static char scratch[1024];

void fuzz_broken(const char *condition, const char *site)
{
    fprintf(stderr, "%s: not true: %s\nthe last message: %s\n", site, condition, vxr_message());
    abort();
}

static void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    fuzz_require(file && (size == 0 || fwrite(data, size, 1, file) == 1) && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_path(const char *name)
{
    static char paths[64][sizeof scratch + 64];
    if (!*scratch) {
        const char *folder = getenv("TMPDIR");
        snprintf(scratch, sizeof scratch, "%s/voxrig-fuzz-XXXXXX", folder ? folder : "/tmp");
        fuzz_require(mkdtemp(scratch) && atexit(remove_scratch) == 0);
    }
    size_t i = 0;
    while (*paths[i] && strcmp(paths[i] + strlen(scratch) + 1, name) != 0)
        fuzz_require(++i < VXR_COUNT_OF(paths));
    snprintf(paths[i], sizeof paths[i], "%s/%s", scratch, name);
    return paths[i];
}

const char *fuzz_file(const char *name, const void *data, size_t size)
{
    const char *path = fuzz_path(name);
    write_file(path, data, size);
    return path;
}

/* A copy of just this size lets AddressSanitizer see a read past the end. */
static void run_copy(const void *data, size_t size)
{
    uint8_t *copy = malloc(VXR_MAX(size, 1));
    fuzz_require(copy);
    LLVMFuzzerTestOneInput(size ? memcpy(copy, data, size) : copy, size);
    free(copy);
}

void fuzz_seed(const void *data, size_t size)
{
    char path[1024];
    seed_count++;
    if (seed_folder) {
        snprintf(path, sizeof path, "%s/seed-%03d", seed_folder, seed_count);
        write_file(path, data, size);
    } else {
        run_copy(data, size);
    }
}

void fuzz_seed_text(const char *text)
{
    fuzz_seed(text, strlen(text));
}

static void with_contents(const char *path, void (*use)(const void *data, size_t size))
{
    vxr_bytes bytes = {0};
    fuzz_require(vxr_file_read(path, (size_t)1 << 30, "an input", &bytes) == VXR_OK);
    use(bytes.data, bytes.size);
    vxr_free(bytes.data);
}

void fuzz_seed_file(const char *path)
{
    with_contents(path, fuzz_seed);
}

void fuzz_replay(const char *path)
{
    with_contents(path, run_copy);
}

void fuzz_replay_seeds(void)
{
    fuzz_make_seeds();
    fuzz_require(seed_count > 0);
    printf("%d seeds\n", seed_count);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    const char *seconds = getenv("FUZZ_CPU_SECONDS");
    cpu_limit = seconds ? strtod(seconds, NULL) : 0;
    seed_folder = getenv("FUZZ_SEED_FOLDER");
    if (seed_folder)
        fuzz_make_seeds();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const long live = vxr_live_host_allocations();
    fuzz_input(data, size);
    fuzz_require(vxr_live_host_allocations() == live);

    /* libFuzzer's own limit is on the wall clock, which says little on a busy machine. */
    if (cpu_limit > 0 && (double)clock() / CLOCKS_PER_SEC >= cpu_limit)
        raise(SIGUSR1);
    return 0;
}
