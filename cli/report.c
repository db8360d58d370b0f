/* The --json object, kept in memory until the command has ended. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include <voxrig/io/names.h>

#include "internal.h"

enum {
    MOST_DEPTH = 16
};

static struct {
    json_t *open[MOST_DEPTH]; /* the object, or NULL without --json, and what is open inside it */
    int depth;
    int digits; /* with which every number so far reads back as itself */
    bool incomplete;
} report;

/* Takes over `value`, and gives it back borrowed; NULL if it was not added. */
static json_t *put(const char *key, json_t *value)
{
    json_t *parent = report.open[report.depth];
    const bool added =
        (key ? json_object_set_new(parent, key, value) : json_array_append_new(parent, value)) == 0;
    report.incomplete |= report.open[0] && !added;
    return added ? value : NULL;
}

void cli_report_text(const char *key, const char *value)
{
    if (!value) {
        put(key, json_null());
        return;
    }
    const size_t size = 3 * strlen(value) + 1;
    char *valid = malloc(size);
    if (valid)
        vxr_name_to_utf8(valid, size, value);
    put(key, json_string(valid));
    free(valid);
}

void cli_report_count(const char *key, uint64_t value)
{
    put(key, value <= INT64_MAX ? json_integer((json_int_t)value) : json_real((double)value));
}

static bool reads_back(double value, int digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL) == value;
}

void cli_report_number(const char *key, double value)
{
    if (!isfinite(value)) {
        put(key, json_null());
    } else if (value == trunc(value) && fabs(value) < 1e15) {
        put(key, json_integer((json_int_t)value));
    } else {
        if (!reads_back(value, DBL_DIG))
            report.digits = DBL_DECIMAL_DIG;
        put(key, json_real(value));
    }
}

void cli_report_flag(const char *key, bool value)
{
    put(key, json_boolean(value));
}

static void open_nested(const char *key, json_t *nested)
{
    nested = put(key, nested);
    if (report.depth + 1 < MOST_DEPTH)
        report.open[++report.depth] = nested;
}

void cli_report_array(const char *key)
{
    open_nested(key, json_array());
}

void cli_report_object(const char *key)
{
    open_nested(key, json_object());
}

void cli_report_close(void)
{
    report.depth -= report.depth > 0;
}

void cli_report_enable(void)
{
    report.open[0] = json_object();
    report.incomplete = !report.open[0];
    report.digits = DBL_DIG;
}

void cli_report_error(const char *message)
{
    report.depth = 0;
    if (!json_object_get(report.open[0], "error"))
        cli_report_text("error", message);
}

bool cli_report_print(void)
{
    if (report.open[0]) {
        json_dumpf(report.open[0], stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(report.digits));
        putchar('\n');
        json_decref(report.open[0]);
    }
    return fflush(stdout) == 0 && !ferror(stdout) && !report.incomplete;
}
