#include <string.h>

#include "internal.h"

static void gather(cli_table *table, const cli_option *options)
{
    for (; (options->name || options->group) && table->count < CLI_MAX_OPTIONS; options++) {
        if (options->group)
            gather(table, options->group);
        else
            table->options[table->count++] = options;
    }
}

int cli_find_option(const cli_table *table, const char *name, size_t length)
{
    if (length == strlen("--output") && strncmp(name, "--output", length) == 0)
        return cli_find_option(table, "-o", 2);
    for (int i = 0; i < table->count; i++)
        if (strncmp(table->options[i]->name, name, length) == 0 && !table->options[i]->name[length])
            return i;
    return -1;
}

static int next_operand(const cli_table *table)
{
    for (int i = 0; i < table->count; i++) {
        const cli_option *option = table->options[i];
        if (cli_is_operand(option) && (!table->given[i] || option->parse == cli_append))
            return i;
    }
    return -1;
}

static int store(const cli *cli, cli_table *table, int index, const char *value)
{
    const cli_option *option = table->options[index];
    if (table->given[index] && option->value && option->parse != cli_append)
        return cli_wrong_usage(cli, "%s is given twice", option->name);
    table->given[index] = true;
    const char *expected = option->parse(value, option->target);
    if (expected)
        return cli_wrong_usage(cli, "%s is \"%s\", but must be %s", option->name, value, expected);
    return CLI_DONE;
}

/* Takes the option at *position, and its value. */
static int take_option(const cli *cli, cli_table *table, int *position)
{
    const char *word = cli->arguments[*position];
    const size_t length = strcspn(word, "=");
    const int index = cli_find_option(table, word, length);
    if (index < 0)
        return cli_wrong_usage(cli, "there is no option %.*s", (int)length, word);
    const cli_option *option = table->options[index];
    if (!option->value)
        return word[length] ? cli_wrong_usage(cli, "%s takes no value", option->name)
                            : store(cli, table, index, "");
    if (word[length])
        return store(cli, table, index, word + length + 1);
    if (++*position == cli->argument_count || strncmp(cli->arguments[*position], "--", 2) == 0)
        return cli_wrong_usage(cli, "%s needs a value: %s", option->name, option->value);
    return store(cli, table, index, cli->arguments[*position]);
}

static int take_all(const cli *cli, cli_table *table)
{
    bool only_operands = false;
    for (int position = 0; position < cli->argument_count; position++) {
        const char *word = cli->arguments[position];
        int status = CLI_DONE;
        if (only_operands || word[0] != '-' || !word[1]) {
            const int index = next_operand(table);
            status = index < 0 ? cli_wrong_usage(cli, "\"%s\" is one argument too many", word)
                               : store(cli, table, index, word);
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else {
            status = take_option(cli, table, &position);
        }
        if (status)
            return status;
    }
    return CLI_DONE;
}

static bool writes_to_stdout(const cli_option *option)
{
    if (strcmp(option->name, "-o") != 0)
        return false;
    if (option->parse == cli_text)
        return strcmp(*(const char **)option->target, "-") == 0;
    const cli_list *list = option->target;
    for (int i = 0; option->parse == cli_append && i < list->count; i++)
        if (strcmp(list->items[i], "-") == 0)
            return true;
    return false;
}

static int check_whole(const cli *cli, const cli_table *table)
{
    for (int i = 0; i < table->count; i++) {
        const cli_option *option = table->options[i];
        if (option->required && !table->given[i])
            return cli_wrong_usage(cli, "%s%s%s is missing", option->name, option->value ? " " : "",
                                   option->value ? option->value : "");
        if (cli->json && table->given[i] && writes_to_stdout(option))
            return cli_wrong_usage(cli, "--json and -o - would both write to stdout");
    }
    return CLI_DONE;
}

const char *cli_device(const char *text, void *target)
{
    const bool numbered =
        strncmp(text, "cuda:", 5) == 0 && text[5] && !text[5 + strspn(text + 5, "0123456789")];
    if (!numbered && strcmp(text, "auto") != 0 && strcmp(text, "cpu") != 0 &&
        strcmp(text, "cuda") != 0)
        return "auto, cpu, cuda or cuda:N";
    return cli_text(text, target);
}

static bool has_word(const cli *cli, const char *word)
{
    for (int i = 0; i < cli->argument_count && strcmp(cli->arguments[i], "--") != 0; i++)
        if (strcmp(cli->arguments[i], word) == 0)
            return true;
    return false;
}

bool cli_parse(cli *cli, const cli_option *options)
{
    bool help = false;
    const cli_option common[] = {
        {"--device", "DEVICE", "auto, cpu, cuda or cuda:N (VOXRIG_DEVICE, or else auto)",
         cli_device, &cli->device_name},
        {"--threads", "N", "CPU threads (all cores)", cli_natural, &cli->threads},
        {"--quiet", NULL, "print only warnings and errors", cli_flag, &cli->quiet},
        {"--json", NULL, "print the result as one JSON object on stdout", cli_flag, &cli->json},
        {"--help", NULL, "print this", cli_flag, &help},
        {0},
    };
    cli_table table = {0};
    gather(&table, options);
    table.first_common = table.count;
    gather(&table, common);
    if (!cli->show && (has_word(cli, "--help") || has_word(cli, "-h")))
        cli->show = cli_show_help;
    if (cli->show) {
        cli->exit_status = cli->show(cli, &table);
        return false;
    }
    if (has_word(cli, "--json"))
        cli_report_enable();
    cli->exit_status = take_all(cli, &table);
    if (!cli->exit_status)
        cli->exit_status = check_whole(cli, &table);
    if (!cli->exit_status)
        cli->exit_status = cli_check_overwriting(cli, &table);
    return cli->exit_status == CLI_DONE;
}
