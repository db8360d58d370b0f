#include "facts.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <voxrig/io/names.h>

enum {
    KEY_WIDTH = 16
};

static int indent;

void cli_fact_row(const cli *cli, const char *key, const char *format, ...)
{
    if (cli->json)
        return;
    char raw[4096], text[sizeof raw];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    vxr_name_to_printable(text, sizeof text, raw);
    for (char *at = text; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    printf("%*s%-*s%s\n", indent, "", *text ? KEY_WIDTH - indent : 0, key, text);
}

void cli_fact_text(const cli *cli, const char *key, const char *text)
{
    cli_report_text(key, text);
    cli_fact_row(cli, key, "%s", text);
}

void cli_fact_count(const cli *cli, const char *key, uint64_t count)
{
    cli_report_count(key, count);
    cli_fact_row(cli, key, "%" PRIu64, count);
}

void cli_fact_flag(const cli *cli, const char *key, bool flag)
{
    cli_report_flag(key, flag);
    cli_fact_row(cli, key, "%s", flag ? "yes" : "no");
}

void cli_fact_number(const cli *cli, const char *key, double number, const char *unit)
{
    cli_report_number(key, number);
    cli_fact_row(cli, key, "%.13g%s", number, unit);
}

void cli_fact_numbers(const cli *cli, const char *key, const double *numbers, int count,
                      const char *unit)
{
    char text[512] = "";
    size_t used = 0;
    cli_report_array(key);
    for (int i = 0; i < count; i++) {
        cli_report_number(NULL, numbers[i]);
        if (used < sizeof text)
            used += (size_t)snprintf(text + used, sizeof text - used, "%s%.13g", i ? ", " : "",
                                     numbers[i]);
    }
    cli_report_close();
    cli_fact_row(cli, key, "%s%s", text, unit);
}

void cli_facts_begin(const cli *cli, const char *key, bool in_array)
{
    cli_report_object(in_array ? NULL : key);
    cli_fact_row(cli, key, "%s", "");
    indent += 2;
}

void cli_facts_end(void)
{
    cli_report_close();
    indent -= 2;
}
