#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "internal.h"

#define DECLARE(name) extern const cli_command cli_command_##name;
CLI_COMMANDS(DECLARE)
#define ADDRESS(name) &cli_command_##name,
const cli_command *const cli_commands[] = {CLI_COMMANDS(ADDRESS) NULL};

vxr_status cli_open_device(cli *cli)
{
    VXR_TRY(vxr_device_create(&cli->device, cli->device_name,
                              VXR_OPTIONS(vxr_device_options, .threads = cli->threads)));
    cli->stream = vxr_device_stream(cli->device);
    const vxr_device_info *info = vxr_device_describe(cli->device);
    if (*info->passed_over)
        cli_warn(cli, "%s", info->passed_over);
    if (strcmp(cli->device_name, "auto") == 0)
        cli_note(cli, "using %s (%s)", info->id, info->name);
    cli_report_text("device", info->id);
    return VXR_OK;
}

const cli_command *cli_find_command(const char *name)
{
    const cli_command *const *command = cli_commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static int run(const cli_command *command, int count, char **arguments)
{
    const char *device = getenv("VOXRIG_DEVICE");
    cli cli = {.command = command,
               .argument_count = count,
               .arguments = arguments,
               .device_name = device && *device ? device : "auto"};
    int status = command->run(&cli);
    cli_progress_end();
    const vxr_status closed = vxr_device_destroy(&cli.device);
    if (status == CLI_DONE)
        status = cli_finish(&cli, closed);
    if (!cli_report_print() && status == CLI_DONE)
        status =
            cli_finish(&cli, vxr_fail(VXR_ERROR_IO, "cannot write to stdout: %s", strerror(errno)));
    return status;
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (argc < 2) {
        cli_print_commands(stderr);
        return CLI_WRONG_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("voxrig %s\n", vxr_version());
        return CLI_DONE;
    }
    if (strcmp(argv[1], "--man") == 0)
        return cli_print_man_page();
    if (strcmp(argv[1], "--complete") == 0)
        return cli_complete(argc - 2, argv + 2);
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        const cli_command *topic = argc > 2 ? cli_find_command(argv[2]) : NULL;
        if (topic)
            return run(topic, 1, (char *[]){"--help"});
        cli_print_commands(stdout);
        return CLI_DONE;
    }
    const cli_command *command = cli_find_command(argv[1]);
    if (command)
        return run(command, argc - 2, argv + 2);
    fprintf(stderr, "voxrig: \"%s\" is no command%s\n\n", argv[1],
            argv[1][0] == '-' ? "; options go after the command" : "");
    cli_print_commands(stderr);
    return CLI_WRONG_USAGE;
}
