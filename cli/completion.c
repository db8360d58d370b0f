/* What the scripts in packaging/completion ask. The words are those after "voxrig", and the last is
 * the unfinished one. Each line of the answer is a way to finish it, then a tab and any help. */
#include <ctype.h>
#include <string.h>

#include "internal.h"

enum {
    OFFERED = 0,
    WANTS_A_FILE = 3, /* the shell knows better how to finish those */
};

static void offer(const char *typed, const char *word, const char *help)
{
    if (strncmp(word, typed, strlen(typed)) == 0)
        printf("%s%s%s\n", word, help ? "\t" : "", help ? help : "");
}

/* The first `kept` characters of `typed` are "--option=", if it has that form. */
static void offer_value(const char *typed, int kept, const char *value, int length)
{
    char word[256];
    snprintf(word, sizeof word, "%.*s%.*s", kept, typed, length, value);
    offer(typed, word, NULL);
}

static bool is_literal(const char *value, int length)
{
    for (int i = 0; i < length; i++)
        if (isupper((unsigned char)value[i]) || value[i] == ',')
            return false;
    return true;
}

static bool takes_a_file(const cli_option *option)
{
    static const char *const others[] = {"TOPIC", "FRAME", "TEXT", NULL};
    for (const char *const *other = others; *other; other++)
        if (strcmp(option->value, *other) == 0)
            return false;
    return option->parse == cli_text || option->parse == cli_append;
}

static int offer_values(const cli_option *option, const char *typed, int kept)
{
    if (takes_a_file(option))
        return WANTS_A_FILE;
    if (option->parse == cli_choose) {
        for (const char *const *name = ((const cli_choice *)option->target)->names; *name; name++)
            offer_value(typed, kept, *name, (int)strlen(*name));
        return OFFERED;
    }
    /* The literal ones among alternatives such as "PERCENT|off". */
    const char *value = option->parse == cli_device ? "auto|cpu|cuda" : option->value;
    for (int length; *value; value += length + (value[length] == '|')) {
        length = (int)strcspn(value, "|");
        if (is_literal(value, length))
            offer_value(typed, kept, value, length);
    }
    return OFFERED;
}

static const cli_option *option_with_value(const cli_table *table, const char *name, size_t length)
{
    const int index = cli_find_option(table, name, length);
    return index >= 0 && table->options[index]->value ? table->options[index] : NULL;
}

static bool has_operands(const cli_table *table)
{
    for (int i = 0; i < table->count; i++)
        if (cli_is_operand(table->options[i]))
            return true;
    return false;
}

static int show_completions(const cli *cli, const cli_table *table)
{
    const int last = cli->argument_count - 1;
    const char *typed = cli->arguments[last], *before = last ? cli->arguments[last - 1] : "";
    for (int i = 0; i < last; i++)
        if (strcmp(cli->arguments[i], "--") == 0)
            return WANTS_A_FILE;

    const cli_option *option = option_with_value(table, before, strlen(before));
    if (option)
        return offer_values(option, typed, 0);
    const size_t length = strcspn(typed, "=");
    if (typed[length] && (option = option_with_value(table, typed, length)))
        return offer_values(option, typed, (int)length + 1);
    if (typed[0] != '-' && has_operands(table))
        return WANTS_A_FILE;
    for (int i = 0; i < table->count; i++)
        offer(typed, table->options[i]->name, table->options[i]->help);
    return OFFERED;
}

int cli_complete(int count, char **words)
{
    if (count == 1 && words[0][0] == '-') {
        offer(words[0], "--help", "list the commands");
        offer(words[0], "--man", "print the man page");
        offer(words[0], "--version", "print the version");
    } else if (count == 1 || (count == 2 && strcmp(words[0], "help") == 0)) {
        for (const cli_command *const *command = cli_commands; *command; command++)
            offer(words[count - 1], (*command)->name, (*command)->summary);
    } else if (count > 1 && cli_find_command(words[0])) {
        cli cli = {cli_find_command(words[0]), count - 1, words + 1, .show = show_completions};
        return cli.command->run(&cli);
    }
    return OFFERED;
}
