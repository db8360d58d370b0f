/* voxrig(1) in roff, from the tables that the commands parse their arguments with. */
#include <string.h>

#include "internal.h"

static const char opening[] =
    ".TH VOXRIG 1 \"\" \"voxrig " VXR_VERSION "\"\n"
    ".nh\n"
    ".ad l\n"
    ".SH NAME\n"
    "voxrig \\- " CLI_PURPOSE "\n"
    ".SH SYNOPSIS\n"
    ".B voxrig\n"
    ".I COMMAND\n"
    ".RI [ OPTIONS ]\n"
    ".br\n"
    ".B voxrig\n"
    ".BR \\-\\-help \" | \" \\-\\-version \" | \" \\-\\-man\n"
    ".SH DESCRIPTION\n"
    "A file named \\fB\\-\\fR is stdin or stdout.\n"
    "An output's extension picks its format, and it appears whole or not at all.\n"
    "Messages go to stderr.\n"
    "Every device gives the same bits.\n"
    "\\fBvoxrig demo\\fR needs no input.\n";

static const char closing[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B VOXRIG_DEVICE\nThe default of \\fB\\-\\-device\\fR.\n"
    ".TP\n.B VOXRIG_ISA\nThe CPU's instruction set: baseline, avx2 or avx512.\n"
    ".TP\n.B VOXRIG_CHECK\n1 checks every use of memory, and waits after each operation.\n"
    ".SH EXIT STATUS\n"
    "0 when done, 1 after a failure, and 2 for wrong usage.\n"
    ".SH SEE ALSO\n"
    "The manual, in \\fIshare/doc/voxrig\\fR under the installation's prefix.\n";

static void print_escaped(const char *text)
{
    for (bool starts_line = true; *text; starts_line = *text++ == '\n') {
        static const char special[] = "-\\'`^~";
        static const char *const escapes[] = {"\\-", "\\e", "\\(aq", "\\(ga", "\\(ha", "\\(ti"};
        const char *found = strchr(special, *text);
        if (starts_line && *text == '.')
            fputs("\\&", stdout);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text);
    fputs(after, stdout);
}

static void print_options(const cli_table *table, int first, int end)
{
    for (int i = first; i < end; i++) {
        const cli_option *option = table->options[i];
        print_between(cli_is_operand(option) ? ".TP\n\\fI" : ".TP\n\\fB", option->name, "\\fR");
        if (option->value)
            print_between(" \\fI", option->value, "\\fR");
        print_between("\n", option->help ? option->help : "", "\n");
    }
}

static int show_common_options(const cli *cli, const cli_table *table)
{
    (void)cli;
    puts(".SH OPTIONS OF EVERY COMMAND");
    print_options(table, table->first_common, table->count);
    return CLI_DONE;
}

static int show_command(const cli *cli, const cli_table *table)
{
    const cli_command *command = cli->command;
    fputs(".SS ", stdout);
    cli_print_usage(command, table, print_escaped);
    print_between("\n", command->summary, "\n");
    print_options(table, 0, table->first_common);
    if (command->details)
        print_between(".PP\n.nf\n", command->details,
                      command->details[strlen(command->details) - 1] == '\n' ? ".fi\n" : "\n.fi\n");
    return CLI_DONE;
}

int cli_print_man_page(void)
{
    cli first = {.command = cli_commands[0], .show = show_common_options};
    int (*const run_first)(cli *) = first.command->run;
    fputs(opening, stdout);
    for (const cli_command *const *command = cli_commands; *command; command++) {
        print_between(".TP 12\n.B ", (*command)->name, "\n");
        print_between("", (*command)->summary, "\n");
    }
    run_first(&first);
    puts(".SH COMMANDS");
    for (const cli_command *const *command = cli_commands; *command; command++)
        (*command)->run(&(cli){.command = *command, .show = show_command});
    fputs(closing, stdout);
    return fflush(stdout) || ferror(stdout) ? CLI_FAILED : CLI_DONE;
}
