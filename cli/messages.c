#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include <voxrig/io/names.h>

#include "internal.h"

enum {
    TEXT_SIZE = 4096,
    BAR_WIDTH = 30
};

static _Atomic bool bar_shown; /* under stderr's lock, which ThreadSanitizer cannot see */

void cli_progress_end(void)
{
    flockfile(stderr);
    if (bar_shown)
        fputs("\r\033[K", stderr);
    bar_shown = false;
    funlockfile(stderr);
}

/* Names from files may hold anything, and must not steer the terminal. */
static void say(const cli *cli, const char *label, const char *raw)
{
    char text[TEXT_SIZE];
    vxr_name_to_printable(text, sizeof text, raw);
    flockfile(stderr);
    cli_progress_end();
    fprintf(stderr, "voxrig %s: %s%s\n", cli->command->name, label, text);
    funlockfile(stderr);
}

#define FORMAT_INTO(text, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(text, sizeof text, format, arguments);                                           \
        va_end(arguments);                                                                         \
    } while (0)

void cli_note(const cli *cli, const char *format, ...)
{
    if (cli->quiet)
        return;
    char text[TEXT_SIZE];
    FORMAT_INTO(text, format);
    say(cli, "", text);
}

void cli_warn(const cli *cli, const char *format, ...)
{
    char text[TEXT_SIZE];
    FORMAT_INTO(text, format);
    say(cli, "warning: ", text);
}

static void hear(void *cli, const char *warning)
{
    cli_warn(cli, "%s", warning);
}

vxr_listener cli_listener(cli *cli)
{
    return (vxr_listener){hear, cli};
}

static void hear_note(void *cli, const char *note)
{
    cli_note(cli, "%s", note);
}

vxr_listener cli_note_listener(cli *cli)
{
    return (vxr_listener){hear_note, cli};
}

int cli_wrong_usage(const cli *cli, const char *format, ...)
{
    char text[TEXT_SIZE];
    FORMAT_INTO(text, format);
    cli_report_error(text);
    say(cli, "", text);
    fprintf(stderr, "See `voxrig %s --help`.\n", cli->command->name);
    return CLI_WRONG_USAGE;
}

int cli_finish(const cli *cli, vxr_status status)
{
    if (status == VXR_OK)
        return CLI_DONE;
    char text[TEXT_SIZE];
    snprintf(text, sizeof text, "%s", vxr_message());
    cli_report_error(text);
    say(cli, "error: ", text);
    return CLI_FAILED;
}

double cli_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void cli_status_line(const cli *cli, const char *text)
{
    if (cli->quiet || !isatty(STDERR_FILENO))
        return;
    char line[TEXT_SIZE];
    vxr_name_to_printable(line, sizeof line, text);
    flockfile(stderr);
    fprintf(stderr, "\r\033[?7l%s\033[K\033[?7h", line); /* without wrapping */
    bar_shown = true;
    funlockfile(stderr);
}

void cli_progress(const cli *cli, const char *unit, uint64_t done, uint64_t total)
{
    static double shown_at;
    const double now = cli_now();
    if (now - shown_at < 0.05)
        return;
    shown_at = now;

    char line[128];
    if (total) {
        const int full = done < total ? (int)(BAR_WIDTH * (double)done / (double)total) : BAR_WIDTH;
        snprintf(line, sizeof line, "[%.*s%*s] %" PRIu64 "/%" PRIu64 " %s", full,
                 "##############################", BAR_WIDTH - full, "", done, total, unit);
    } else {
        snprintf(line, sizeof line, "%" PRIu64 " %s", done, unit);
    }
    cli_status_line(cli, line);
}
