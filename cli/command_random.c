#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <voxrig/io/output.h>
#include <voxrig/random.h>

#include "cli.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are written as they lie");

enum {
    VALUE_BYTES = 4,
    BATCH = 1 << 22, /* values */
};

typedef struct optional {
    uint64_t value;
    bool given;
} optional;

static const char *parse_optional(const char *text, void *target)
{
    optional *number = target;
    number->given = true;
    return cli_unsigned(text, &number->value);
}

typedef struct request {
    optional seed, count;
    uint64_t skip;
    int streams;
    cli_choice distribution, ordering;
    vxr_draw_options draw;
    const char *resume, *save;
    cli_list paths;
} request;

typedef struct session {
    vxr_random *random;
    vxr_buffer_set *set;
    vxr_output *outputs[sizeof((cli_list *)0)->items / sizeof(char *)];
    uint64_t written;
    bool pipe_closed;
} session;

static int check_outputs(const cli *cli, const request *asked)
{
    int on_stdout = cli->json + (asked->save && !strcmp(asked->save, "-"));
    for (int i = 0; i < asked->paths.count; i++) {
        const char *path = asked->paths.items[i];
        const bool is_stdout = !strcmp(path, "-");
        struct stat file;
        on_stdout += is_stdout;
        if (is_stdout && isatty(STDOUT_FILENO))
            return cli_wrong_usage(cli, "the values are binary; pipe them somewhere, or give -o");
        if (!asked->count.given && !is_stdout && (stat(path, &file) || S_ISREG(file.st_mode)))
            return cli_wrong_usage(cli, "without --count, %s would grow until the disk is full",
                                   path);
        if (asked->save && !is_stdout && !strcmp(asked->save, path))
            return cli_wrong_usage(cli, "--save and -o both name %s", path);
    }
    if (on_stdout > 1)
        return cli_wrong_usage(cli, "only one of -o, --save and --json can have stdout");
    return CLI_DONE;
}

static int check_request(const cli *cli, const request *asked)
{
    if (asked->count.value > INT64_MAX / VALUE_BYTES)
        return cli_wrong_usage(cli,
                               "--count %" PRIu64 " overflows the size of a file; leave it out to "
                               "stream without end",
                               asked->count.value);
    if (asked->streams > VXR_MAX_SET_STREAMS)
        return cli_wrong_usage(cli, "--streams is %d; it may be from 1 to %d", asked->streams,
                               VXR_MAX_SET_STREAMS);
    if (asked->resume && (asked->seed.given || asked->ordering.index >= 0))
        return cli_wrong_usage(cli, "--resume brings its own seed and ordering");
    if (asked->save && !asked->count.given)
        return cli_wrong_usage(cli, "--save needs --count, to know where the reader stopped");
    if ((asked->draw.mean || asked->draw.deviation) &&
        asked->draw.distribution != VXR_DISTRIBUTION_NORMAL)
        return cli_wrong_usage(cli, "--mean and --deviation need --distribution normal");
    return check_outputs(cli, asked);
}

static vxr_status resume(vxr_random *random, const char *path)
{
    char state[4096];
    FILE *file = strcmp(path, "-") ? fopen(path, "rb") : stdin;
    const size_t bytes = file ? fread(state, 1, sizeof state, file) : 0;
    const int error = !file || ferror(file) ? errno : 0;
    if (file && file != stdin)
        fclose(file);
    if (error)
        return vxr_fail(VXR_ERROR_IO, "cannot read %s: %s", path, strerror(error));
    if (bytes == sizeof state)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is too long for a state, which --save writes", path);
    const vxr_status status = vxr_random_restore(random, state, bytes);
    return status == VXR_OK ? VXR_OK : vxr_fail(status, "%s: %s", path, vxr_message());
}

static vxr_status save(vxr_random *random, const char *path)
{
    char state[VXR_RANDOM_STATE_BYTES];
    vxr_output *output = NULL;
    VXR_TRY(vxr_random_save(random, state, sizeof state));
    VXR_TRY(vxr_output_create(&output, path));
    return vxr_output_finish(&output, vxr_output_write(output, state, sizeof state));
}

static vxr_status start(cli *cli, const request *asked, session *run)
{
    const bool legacy = asked->ordering.index == VXR_ORDERING_LEGACY;
    VXR_TRY(cli_open_device(cli));
    VXR_TRY(vxr_random_create(&run->random, cli->device, asked->seed.value,
                              VXR_OPTIONS(vxr_random_options, .ordering = (vxr_ordering)legacy)));
    if (asked->resume)
        VXR_TRY(resume(run->random, asked->resume));
    VXR_TRY(vxr_random_skip(run->random, asked->skip));
    const uint64_t position = vxr_random_position(run->random);
    if (asked->count.value > UINT64_MAX - position)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "--count %" PRIu64 " overflows the position, %" PRIu64
                        ": a sequence ends after 2^64 - 1 values",
                        asked->count.value, position);
    if (asked->save)
        VXR_TRY(vxr_output_check(asked->save));
    for (int i = 0; i < asked->paths.count; i++)
        VXR_TRY(vxr_output_create(&run->outputs[i], asked->paths.items[i]));
    return VXR_OK;
}

static vxr_status write_part(const request *asked, session *run, vxr_buffer_part part)
{
    void *values;
    VXR_TRY(vxr_buffer_host(part.buffer, VXR_READ, &values));
    for (int i = 0; i < asked->paths.count; i++) {
        if (fwrite(values, VALUE_BYTES, part.count, vxr_output_file(run->outputs[i])) <
            part.count) {
            run->pipe_closed = errno == EPIPE;
            return vxr_output_finish(&run->outputs[i], VXR_OK);
        }
    }
    run->written += part.count;
    return VXR_OK;
}

static vxr_status write_batch(const cli *cli, const request *asked, session *run, size_t count)
{
    if (!run->set || vxr_buffer_set_count(run->set) != count) {
        vxr_buffer_set_destroy(&run->set);
        VXR_TRY(vxr_buffer_set_create(
            &run->set, cli->device, uint32_t, count, asked->streams,
            VXR_OPTIONS(vxr_buffer_set_options, .memory = VXR_MEMORY_PINNED)));
    }
    VXR_TRY(vxr_random_fill_set(run->random, run->set, &asked->draw));
    for (int i = 0; vxr_buffer_set_part(run->set, i).count; i++)
        VXR_TRY(write_part(asked, run, vxr_buffer_set_part(run->set, i)));
    return VXR_OK;
}

static vxr_status write_values(cli *cli, const request *asked, session *run)
{
    VXR_TRY(start(cli, asked, run));
    const uint64_t total =
        asked->count.given ? asked->count.value : UINT64_MAX - vxr_random_position(run->random);
    while (run->written < total) {
        const uint64_t left = total - run->written;
        VXR_TRY(write_batch(cli, asked, run, left < BATCH ? left : BATCH));
        if (asked->count.given)
            cli_progress(cli, "values", run->written, total);
    }
    return VXR_OK;
}

static int run(cli *cli)
{
    request asked = {
        .streams = 1,
        .distribution = {(const char *const[]){"bits", "uniform", "normal", NULL}},
        .ordering = {(const char *const[]){"default", "legacy", NULL}, -1},
        .draw = VXR_SIZED(vxr_draw_options),
    };
    const cli_option options[] = {
        {"--seed", "S", "picks the sequence (0)", parse_optional, &asked.seed},
        {"--count", "N", "how many values (until the pipe closes)", parse_optional, &asked.count},
        {"-o", "OUT", "where the values go (stdout); may repeat", cli_append, &asked.paths},
        {"--distribution", "KIND", "bits, uniform or normal (bits)", cli_choose,
         &asked.distribution},
        {"--mean", "M", "of normals (0)", cli_number, &asked.draw.mean},
        {"--deviation", "D", "of normals (1)", cli_positive, &asked.draw.deviation},
        {"--streams", "K", "streams that share the work; the values stay the same (1)", cli_natural,
         &asked.streams},
        {"--ordering", "KIND", "cuRAND's default or legacy (default)", cli_choose, &asked.ordering},
        {"--skip", "N", "leap over this many values first", cli_unsigned, &asked.skip},
        {"--save", "OUT", "write the generator's state at the end", cli_text, &asked.save},
        {"--resume", "FILE", "go on from such a state", cli_text, &asked.resume},
        {0},
    };
    if (!cli_parse(cli, options))
        return cli->exit_status;
    asked.draw.distribution = (vxr_distribution)(VXR_DISTRIBUTION_BITS + asked.distribution.index);
    if (!asked.paths.count)
        asked.paths = (cli_list){1, {"-"}};
    if (check_request(cli, &asked) != CLI_DONE)
        return CLI_WRONG_USAGE;

    session work = {0};
    vxr_status status = write_values(cli, &asked, &work);
    for (int i = 0; i < asked.paths.count; i++)
        status = vxr_output_finish(&work.outputs[i], status);
    if (work.pipe_closed && !asked.count.given)
        status = VXR_OK;
    if (status == VXR_OK && asked.save)
        status = save(work.random, asked.save);
    cli_report_count("count", work.written);
    cli_report_count("position", vxr_random_position(work.random));
    vxr_buffer_set_destroy(&work.set);
    vxr_random_destroy(&work.random);
    return cli_finish(cli, status);
}

const cli_command cli_command_random = {
    .name = "random",
    .summary = "write MTGP32's random numbers, the same as cuRAND's",
    .details = "Values are raw and little-endian: 32-bit words for bits, and otherwise floats.\n"
               "They do not depend on the device.\n"
               "\n"
               "Examples:\n"
               "  voxrig random --seed 1234 --count 4 | od -An -tx4\n"
               "  voxrig random --seed 7 --count 1000000 --distribution normal -o noise.f32\n",
    .run = run,
};
