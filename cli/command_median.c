#include <stdio.h>
#include <string.h>

#include <voxrig/median.h>

#include "frame_options.h"

static const char *parse_anchor(const char *text, void *target)
{
    vxr_median_options *options = target;
    char x[16];
    const char *comma = strchr(text, ',');
    options->anchored = true;
    if (!comma || snprintf(x, sizeof x, "%.*s", (int)(comma - text), text) >= (int)sizeof x ||
        cli_integer(x, &options->anchor_x) || cli_integer(comma + 1, &options->anchor_y))
        return "a column and a row of the window, such as 0,2";
    return NULL;
}

static vxr_status prepare(void *options, vxr_frames_info *frames)
{
    return vxr_median_check(frames->shape.planes[0].format, options);
}

static vxr_status queue(void *options, vxr_stream *stream, int worker, int plane, vxr_image source,
                        vxr_image target)
{
    (void)worker;
    (void)plane;
    return vxr_median(stream, source, target, options);
}

static int run(cli *cli)
{
    static const char *const borders[] = {"replicate", "reflect", "constant", "mirror", NULL};
    static const char *const evens[] = {"lower", "upper", "mean", NULL};
    cli_frames frames;
    cli_extent window = {0};
    cli_choice border = {borders}, even = {evens, -1};
    vxr_median_options median = VXR_SIZED(vxr_median_options);
    const cli_option options[] = {
        {.group = cli_frames_options(&frames)},
        {"--size", "K|WxH", "the window, up to 255 a side", cli_size, &window, true},
        {"--border", "RULE", "replicate (default), reflect, constant or mirror", cli_choose,
         &border},
        {"--border-value", "V", "for --border constant (default 0)", cli_number,
         &median.border_value},
        {"--anchor", "X,Y", "the pixel's place in its window (default the centre)", parse_anchor,
         &median},
        {"--ignore-zero", NULL, "leave out zeros and NaNs, which fills small holes", cli_flag,
         &median.ignore_zero},
        {"--depth", NULL, "leave out all that means no reading: 65535 and negative floats too",
         cli_flag, &median.depth},
        {"--even", "RULE",
         "of two middle samples: mean, lower or upper (default mean, or lower if any may be left "
         "out)",
         cli_choose, &even},
        {0},
    };
    if (!cli_parse(cli, options))
        return cli->exit_status;

    median.width = window.width;
    median.height = window.height;
    median.border = (vxr_border)border.index;
    median.even = (vxr_even)(VXR_EVEN_LOWER + even.index);
    if (median.border_value != 0 && median.border != VXR_BORDER_CONSTANT)
        return cli_wrong_usage(cli, "--border-value needs --border constant");
    /* What f32 cannot take, no format can; so that much is known before the input is opened. */
    vxr_median_options window_only = median;
    window_only.border_value = 0;
    if (vxr_median_check(VXR_F32, &window_only) != VXR_OK)
        return cli_wrong_usage(cli, "%s", vxr_message());
    return cli_filter_frames(cli, &frames,
                             &(cli_filter){prepare, queue, .any_shape = true, .data = &median});
}

const cli_command cli_command_median = {
    "median",
    "apply a median filter to images or video",
    CLI_FRAMES_DETAILS
    "Each channel and each plane is filtered apart.\n\n"
    "  voxrig median depth.png --size 5 --ignore-zero -o smooth.png\n"
    "  ffmpeg -i in.mp4 -f yuv4mpegpipe - | voxrig median - --size 3 -o out.y4m\n",
    run,
};
