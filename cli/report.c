/* The --json object, kept in memory until the command has ended. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

static struct {
    FILE *file; /* NULL without --json */
    char *text;
    size_t size;
    char closers[16];
    size_t depth;
    bool needs_comma, has_error;
} report;

/* The length of the UTF-8 character at `c`, or 0 if it is malformed. */
static int character_length(const unsigned char *c)
{
    const int length = *c < 0x80   ? 1
                       : *c < 0xC2 ? 0
                       : *c < 0xE0 ? 2
                       : *c < 0xF0 ? 3
                       : *c < 0xF5 ? 4
                                   : 0;
    for (int i = 1; i < length; i++)
        if ((c[i] & 0xC0) != 0x80)
            return 0;
    const bool overlong = (*c == 0xE0 && c[1] < 0xA0) || (*c == 0xF0 && c[1] < 0x90);
    const bool no_character = (*c == 0xED && c[1] >= 0xA0) || (*c == 0xF4 && c[1] >= 0x90);
    return overlong || no_character ? 0 : length;
}

static void put_text(const char *text)
{
    fputc('"', report.file);
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        const int length = character_length(c);
        if (length == 0)
            fputs("\\ufffd", report.file);
        else if (*c == '"' || *c == '\\')
            fprintf(report.file, "\\%c", *c);
        else if (*c < ' ')
            fprintf(report.file, "\\u%04x", *c);
        else
            fwrite(c, 1, (size_t)length, report.file);
        c += length ? length : 1;
    }
    fputc('"', report.file);
}

static bool put_key(const char *key)
{
    if (!report.file)
        return false;
    if (report.needs_comma)
        fputs(", ", report.file);
    report.needs_comma = true;
    if (key) {
        put_text(key);
        fputs(": ", report.file);
    }
    return true;
}

void cli_report_text(const char *key, const char *value)
{
    if (!put_key(key))
        return;
    if (value)
        put_text(value);
    else
        fputs("null", report.file);
}

void cli_report_count(const char *key, uint64_t value)
{
    if (put_key(key))
        fprintf(report.file, "%" PRIu64, value);
}

void cli_report_number(const char *key, double value)
{
    if (!put_key(key))
        return;
    char text[32] = "null";
    for (int digits = 15; isfinite(value) && digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    fputs(text, report.file);
}

void cli_report_flag(const char *key, bool value)
{
    if (put_key(key))
        fputs(value ? "true" : "false", report.file);
}

static void open_nested(const char *key, char opener, char closer)
{
    if (report.depth == sizeof report.closers || !put_key(key))
        return;
    fputc(opener, report.file);
    report.closers[report.depth++] = closer;
    report.needs_comma = false;
}

void cli_report_array(const char *key)
{
    open_nested(key, '[', ']');
}

void cli_report_object(const char *key)
{
    open_nested(key, '{', '}');
}

void cli_report_close(void)
{
    if (!report.depth)
        return;
    fputc(report.closers[--report.depth], report.file);
    report.needs_comma = true;
}

void cli_report_enable(void)
{
    report.file = open_memstream(&report.text, &report.size);
}

void cli_report_error(const char *message)
{
    while (report.depth)
        cli_report_close();
    if (!report.has_error)
        cli_report_text("error", message);
    report.has_error = true;
}

bool cli_report_print(void)
{
    if (report.file) {
        while (report.depth)
            cli_report_close();
        if (fclose(report.file) == 0)
            printf("{%s}\n", report.text);
        free(report.text);
    }
    return fflush(stdout) == 0 && !ferror(stdout);
}
