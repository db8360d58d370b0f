#include <stdio.h>

#include "cli.h"

static void show(const cli *cli, const vxr_device_info *info)
{
    const bool gpu = info->kind == VXR_DEVICE_CUDA;
    cli_report_object(NULL);
    cli_report_text("id", info->id);
    cli_report_text("name", info->name);
    cli_report_count("memory", info->memory);
    if (gpu) {
        cli_report_count("compute_capability", (uint64_t)info->compute_capability);
        cli_report_count("multiprocessors", (uint64_t)info->multiprocessors);
    } else {
        cli_report_count("threads", (uint64_t)info->threads);
        cli_report_text("isa", vxr_isa_name(info->isa));
    }
    cli_report_close();
    if (cli->json)
        return;
    printf("%-8s %s, %.1f GiB, ", info->id, info->name, (double)info->memory / (1 << 30));
    if (gpu)
        printf("sm_%d, %d multiprocessors\n", info->compute_capability, info->multiprocessors);
    else
        printf("%s, %d %s\n", vxr_isa_name(info->isa), info->threads,
               info->threads == 1 ? "thread" : "threads");
}

static vxr_status open_and_show(const cli *cli, const char *id)
{
    vxr_device *device = NULL;
    VXR_TRY(
        vxr_device_create(&device, id, VXR_OPTIONS(vxr_device_options, .threads = cli->threads)));
    show(cli, vxr_device_describe(device));
    return vxr_device_destroy(&device);
}

static vxr_status list(cli *cli)
{
    VXR_TRY(cli_open_device(cli));
    cli_report_array("devices");
    VXR_TRY(open_and_show(cli, "cpu"));
    int count = 0;
    const bool no_gpu = vxr_gpu_count(&count) != VXR_OK;
    for (int index = 0; index < count; index++) {
        char id[24];
        snprintf(id, sizeof id, "cuda:%d", index);
        if (open_and_show(cli, id))
            cli_warn(cli, "%s cannot be used: %s", id, vxr_message());
    }
    cli_report_close();
    if (no_gpu) {
        cli_report_text("no_gpu", vxr_message());
        cli_note(cli, "no GPU: %s", vxr_message());
    }
    return VXR_OK;
}

static int run(cli *cli)
{
    if (!cli_parse(cli, (const cli_option[]){{0}}))
        return cli->exit_status;
    return cli_finish(cli, list(cli));
}

const cli_command cli_command_devices = {
    .name = "devices",
    .summary = "list the CPU and the GPUs that voxrig can use",
    .details = "With --device cuda it fails unless there is a GPU that works.",
    .run = run,
};
