/* No command writes over a file that it was given to read. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <voxrig/io/image_file.h>

#include "internal.h"

static bool is_output(const cli_option *option)
{
    return strcmp(option->name, "-o") == 0 || (option->value && strcmp(option->value, "OUT") == 0);
}

/* What is resumed is meant to be carried on in its place. */
static bool is_input(const cli_option *option)
{
    return strcmp(option->name, "--resume") != 0 &&
           (cli_is_operand(option) || (option->value && strstr(option->value, "FILE")));
}

static cli_list paths_of(const cli_option *option)
{
    if (option->parse == cli_append)
        return *(const cli_list *)option->target;
    return option->parse == cli_text ? (cli_list){1, {*(const char **)option->target}}
                                     : (cli_list){0};
}

static bool is_at(const struct stat *file, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool would_replace(const cli *cli, const char *output, const char *input)
{
    struct stat source;
    if (strcmp(output, "-") == 0 ||
        (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &source) : stat(input, &source)) != 0 ||
        !(S_ISREG(source.st_mode) || S_ISDIR(source.st_mode)))
        return false;
    if (is_at(&source, output))
        return true;

    char path[2 * PATH_MAX];
    if (S_ISREG(source.st_mode)) {
        /* In a folder, a result is named as its source. */
        const char *slash = strrchr(input, '/');
        snprintf(path, sizeof path, "%s/%s", output, slash ? slash + 1 : input);
        return is_at(&source, path);
    }
    /* Any image in a folder of frames is an input, and so may be any that a pattern names. */
    const char *slash = strrchr(output, '/'), *name = slash ? slash + 1 : output;
    snprintf(path, sizeof path, "%.*s.", (int)(name - output), output);
    return !cli->checks_its_folders && is_at(&source, path) && vxr_image_file_named(name) &&
           (strchr(name, '%') || access(output, F_OK) == 0);
}

/* A .vxm holds all of the map that it is written from. */
static bool loses_nothing(const cli_option *input, const char *output)
{
    const char *dot = strrchr(output, '.');
    return strcmp(input->name, "MAP") == 0 && dot && strcasecmp(dot, ".vxm") == 0;
}

static int check_output(const cli *cli, const cli_table *table, const char *output)
{
    for (int i = 0; i < table->count; i++) {
        const cli_option *option = table->options[i];
        if (!table->given[i] || !is_input(option) || loses_nothing(option, output))
            continue;
        const cli_list inputs = paths_of(option);
        for (int k = 0; k < inputs.count; k++)
            if (would_replace(cli, output, inputs.items[k]))
                return cli_wrong_usage(cli,
                                       "the output %s would replace the input %s (%s); give it "
                                       "another name",
                                       output, inputs.items[k], option->name);
    }
    return CLI_DONE;
}

int cli_check_overwriting(const cli *cli, const cli_table *table)
{
    for (int i = 0; i < table->count; i++) {
        if (!table->given[i] || !is_output(table->options[i]))
            continue;
        const cli_list outputs = paths_of(table->options[i]);
        for (int k = 0; k < outputs.count; k++)
            if (check_output(cli, table, outputs.items[k]) != CLI_DONE)
                return CLI_WRONG_USAGE;
    }
    return CLI_DONE;
}
