#include <string.h>

#include "internal.h"

enum {
    HELP_COLUMN = 28,
    HELP_WIDTH = 100
};

void cli_print_commands(FILE *file)
{
    fputs("voxrig " CLI_PURPOSE ".\n\nUsage: voxrig COMMAND [OPTIONS]\n\n", file);
    for (const cli_command *const *command = cli_commands; *command; command++)
        fprintf(file, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`voxrig COMMAND --help` tells more. `voxrig demo` needs no input.\n", file);
}

void cli_print_usage(const cli_command *command, const cli_table *table,
                     void (*print)(const char *text))
{
    print("voxrig ");
    print(command->name);
    for (int i = 0; i < table->count; i++) {
        const cli_option *option = table->options[i];
        char words[128] = "";
        if (cli_is_operand(option))
            snprintf(words, sizeof words, option->required ? " %s" : " [%s]", option->name);
        else if (option->required)
            snprintf(words, sizeof words, " %s %s", option->name, option->value);
        print(words);
    }
    print(" [OPTIONS]");
}

static void print_plain(const char *text)
{
    fputs(text, stdout);
}

static void print_wrapped(const char *text, int column)
{
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column + length >= HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

int cli_show_help(const cli *cli, const cli_table *table)
{
    const cli_command *command = cli->command;
    print_plain("Usage: ");
    cli_print_usage(command, table, print_plain);
    printf("\n\n%s\n\n", command->summary);
    for (int i = 0; i < table->count; i++) {
        const cli_option *option = table->options[i];
        const int column = printf("  %s %s", option->name, option->value ? option->value : "");
        print_wrapped(option->help ? option->help : "", column);
    }
    if (command->details)
        printf("\n%s%s", command->details,
               command->details[strlen(command->details) - 1] == '\n' ? "" : "\n");
    return CLI_DONE;
}
