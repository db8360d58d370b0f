/* What the skeleton's files share, and commands do not need. */
#ifndef CLI_INTERNAL_H
#define CLI_INTERNAL_H

#include <stdio.h>

#include "cli.h"

#define CLI_PURPOSE "turns camera and lidar frames into a voxel map, on an NVIDIA GPU or the CPU"

extern const cli_command *const cli_commands[]; /* ends with NULL */
const cli_command *cli_find_command(const char *name);

enum {
    CLI_MAX_OPTIONS = 96
};

/* A command's own options, and then those of every command. */
struct cli_table {
    int count, first_common;
    const cli_option *options[CLI_MAX_OPTIONS];
    bool given[CLI_MAX_OPTIONS];
};

static inline bool cli_is_operand(const cli_option *option)
{
    return option->name[0] != '-';
}

/* The index of the option whose name is the first `length` characters, or -1. */
int cli_find_option(const cli_table *table, const char *name, size_t length);

cli_parser cli_device; /* const char * */

/* help.c */
void cli_print_commands(FILE *file);
int cli_show_help(const cli *cli, const cli_table *table);
void cli_print_usage(const cli_command *command, const cli_table *table,
                     void (*print)(const char *text));

/* `voxrig --man` and `voxrig --complete WORD...`; they return the exit status. */
int cli_print_man_page(void);
int cli_complete(int count, char **words);

void cli_report_enable(void);
void cli_report_error(const char *message); /* only the first is kept */

/* Prints the object, if --json asked for one. False if stdout failed. */
bool cli_report_print(void);

/* Wipes the progress bar. */
void cli_progress_end(void);

/* Refuses an output that is also an input (overwriting.c). Returns an exit status. */
int cli_check_overwriting(const cli *cli, const cli_table *table);

#endif
