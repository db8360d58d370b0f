#include "frame_options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *parse_raw(const char *text, void *target)
{
    vxr_frame_reader_options *raw = target;
    const char *colon = strchr(text, ':');
    char size[32];
    cli_extent extent;
    if (!colon || !colon[1] ||
        snprintf(size, sizeof size, "%.*s", (int)(colon - text), text) >= (int)sizeof size ||
        cli_size(size, &extent))
        return "a size and a layout, such as 640x480:gray16le";
    raw->width = extent.width;
    raw->height = extent.height;
    raw->layout = colon + 1;
    return NULL;
}

const cli_option *cli_frames_options(cli_frames *frames)
{
    *frames = (cli_frames){
        .raw = VXR_SIZED(vxr_frame_reader_options),
        .options = {
            {"IN", NULL, "the frames", cli_text, &frames->input, true},
            {"-o", "OUT", "where the result goes; may repeat", cli_append, &frames->outputs, true},
            {"--raw", "WxH:LAYOUT",
             "IN is raw frames: u8, u16, f32, u8c3, or FFmpeg's gray16le, rgb24, yuv420p, ...",
             parse_raw, &frames->raw},
        }};
    return frames->options;
}

typedef struct frame_files {
    cli *cli;
    vxr_frame_reader *reader;
    vxr_frame_writer *writers[sizeof(cli_list){0}.items / sizeof(char *)];
    int writer_count;
    vxr_frames_info output;
} frame_files;

static void show_progress(void *data, uint64_t done, uint64_t total)
{
    const frame_files *files = data;
    if (cli_interrupted())
        vxr_frame_reader_stop(files->reader);
    if (total != 1)
        cli_progress(files->cli, "frames", done, total);
}

static vxr_status filter_all(frame_files *files, const cli_filter *filter, const char *input)
{
    const vxr_frame *shape = &files->output.shape;
    uint64_t frames = 0;
    const vxr_status status = vxr_frames_filter(
        files->cli->device, files->reader, files->writers, files->writer_count,
        VXR_OPTIONS(vxr_frame_filter, .queue = filter->queue, .written = filter->written,
                    .data = filter->data, .output = filter->any_shape ? NULL : shape,
                    .threads = files->cli->threads, .progress = show_progress,
                    .progress_data = files),
        &frames);
    cli_report_count("frames", frames);
    cli_report_count("width", (uint64_t)shape->planes[0].width);
    cli_report_count("height", (uint64_t)shape->planes[0].height);
    cli_report_text("format", vxr_format_name(shape->planes[0].format));
    VXR_TRY(status);
    if (cli_interrupted())
        return vxr_fail(VXR_ERROR_IO, "interrupted after %" PRIu64 " frames", frames);
    if (frames == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s holds no frames",
                        strcmp(input, "-") == 0 ? "standard input" : input);
    return VXR_OK;
}

static vxr_status prepare(frame_files *files, const cli_filter *filter)
{
    files->output = *vxr_frame_reader_describe(files->reader);
    VXR_TRY(cli_open_device(files->cli));
    return filter->prepare(filter->data, &files->output);
}

static vxr_status open_writers(frame_files *files, const cli_list *outputs)
{
    for (; files->writer_count < outputs->count; files->writer_count++)
        VXR_TRY(vxr_frame_writer_create(
            &files->writers[files->writer_count], outputs->items[files->writer_count],
            &files->output,
            VXR_OPTIONS(vxr_frame_writer_options, .listener = cli_listener(files->cli))));
    return VXR_OK;
}

static int count_stdout(const cli_list *outputs)
{
    int count = 0;
    for (int i = 0; i < outputs->count; i++)
        count += strcmp(outputs->items[i], "-") == 0;
    return count;
}

int cli_filter_frames(cli *cli, const cli_frames *frames, const cli_filter *filter)
{
    if (count_stdout(&frames->outputs) > 1)
        return cli_wrong_usage(cli, "-o - can be given only once");

    /* The reader and the writers take their arguments straight from the command line. */
    frame_files files = {.cli = cli};
    vxr_frame_reader_options reading = frames->raw;
    reading.listener = cli_listener(cli);
    vxr_status status = frames->recording
                            ? vxr_recording_frames(&files.reader, frames->recording)
                            : vxr_frame_reader_open(&files.reader, frames->input, &reading);
    bool misused = status == VXR_ERROR_ARGUMENT;
    if (status == VXR_OK)
        status = prepare(&files, filter);
    if (status == VXR_OK) {
        cli_catch_interrupts();
        status = open_writers(&files, &frames->outputs);
        misused = status == VXR_ERROR_ARGUMENT;
    }
    if (status == VXR_OK)
        status = filter_all(&files, filter, frames->input);
    for (int i = 0; i < files.writer_count; i++)
        status = vxr_frame_writer_finish(&files.writers[i], status);
    vxr_frame_reader_close(&files.reader);
    return misused ? cli_wrong_usage(cli, "%s", vxr_message()) : cli_finish(cli, status);
}
