/* What the commands share: arguments, the device, messages and the --json report.
 * A command is a file command_NAME.c that defines `const cli_command cli_command_NAME`. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <voxrig/option_namer.h>
#include <voxrig/stream.h>

enum {
    CLI_DONE = 0,
    CLI_FAILED = 1,
    CLI_WRONG_USAGE = 2,
};

typedef struct cli cli;
typedef struct cli_table cli_table;

typedef struct cli_command {
    const char *name;
    const char *summary;  /* one line, for the list of commands */
    const char *details;  /* for --help: formats and an example */
    int (*run)(cli *cli); /* returns the exit status */
} cli_command;

struct cli {
    const cli_command *command;
    int argument_count;
    char **arguments;
    int exit_status; /* what to return when cli_parse says no */

    /* If set, cli_parse only passes it the options: for help, the man page or completion. */
    int (*show)(const cli *cli, const cli_table *table);

    /* It knows which files it reads in an input folder, and keeps its outputs off them itself. */
    bool checks_its_folders;

    /* The options of every command. */
    const char *device_name;
    int threads;
    bool quiet, json;

    /* Set by cli_open_device, and destroyed after the command. */
    vxr_device *device;
    vxr_stream *stream;
};

/* Arguments (arguments.c, values.c) */

/* Stores the value and returns NULL, or returns what it expected: "a number above 0". */
typedef const char *cli_parser(const char *text, void *target);

typedef struct cli_option {
    const char *name;  /* "--voxel", "-o" (also --output), or an operand such as "INPUT" */
    const char *value; /* "METRES"; NULL for an operand or a flag */
    const char *help;
    cli_parser *parse;
    void *target;
    bool required;
    const struct cli_option *group; /* alone in an entry: more options, shared between commands */
} cli_option;

typedef struct cli_list {
    int count;
    const char *items[32];
} cli_list;

typedef struct cli_choice {
    const char *const *names; /* ends with NULL */
    int index;
} cli_choice;

typedef struct cli_extent {
    int width, height;
} cli_extent;

cli_parser cli_flag;        /* bool */
cli_parser cli_text;        /* const char * */
cli_parser cli_append;      /* cli_list; the only kind of option that may repeat */
cli_parser cli_choose;      /* cli_choice */
cli_parser cli_integer;     /* int */
cli_parser cli_natural;     /* int, from 1 */
cli_parser cli_unsigned;    /* uint64_t, decimal or 0x hexadecimal */
cli_parser cli_number;      /* double, finite */
cli_parser cli_positive;    /* double, above 0 */
cli_parser cli_nonnegative; /* double, from 0 */
cli_parser cli_bytes;       /* size_t, with K, M or G */
cli_parser cli_size;        /* cli_extent, from K or WxH */

/* `options` ends with {0}. False after --help or wrong usage: return cli->exit_status. */
bool cli_parse(cli *cli, const cli_option *options);

/* Messages (messages.c), all on stderr */

void cli_note(const cli *cli, const char *format, ...) VXR_PRINTF(2); /* unless --quiet */
void cli_warn(const cli *cli, const char *format, ...) VXR_PRINTF(2);
vxr_listener cli_listener(cli *cli);      /* passes the library's warnings to cli_warn */
vxr_listener cli_note_listener(cli *cli); /* and its notes to cli_note */
vxr_option_namer cli_name_option;         /* has the library's messages name flags */

/* Prints the complaint and returns CLI_WRONG_USAGE. */
int cli_wrong_usage(const cli *cli, const char *format, ...) VXR_PRINTF(2);

/* Prints vxr_message() if `status` is a failure, and returns the exit status. */
int cli_finish(const cli *cli, vxr_status status);

/* A bar on a terminal, and nothing elsewhere. `total` 0 means unknown. */
void cli_progress(const cli *cli, const char *unit, uint64_t done, uint64_t total);

/* Any line in the bar's place. */
void cli_status_line(const cli *cli, const char *text);

double cli_now(void); /* monotonic seconds */

/* The --json object (report.c). Calls do nothing without --json. It is printed after the command,
 * with "error" if that failed. Inside an array the key is NULL. */

void cli_report_text(const char *key, const char *value);
void cli_report_count(const char *key, uint64_t value);
void cli_report_number(const char *key, double value); /* null unless finite */
void cli_report_flag(const char *key, bool value);
void cli_report_array(const char *key);
void cli_report_object(const char *key);
void cli_report_close(void); /* the innermost array or object */

/* The process (main.c, interrupts.c) */

/* Opens --device, says which one `auto` took, and reports "device". */
vxr_status cli_open_device(cli *cli);

/* After this, SIGINT, SIGTERM and SIGHUP only set cli_interrupted and break blocking reads. One of
 * the first two that comes over a second later kills.
 * SIGPIPE and SIGXFSZ are always ignored, so such writes fail with their errno. */
void cli_catch_interrupts(void);
bool cli_interrupted(void);

#endif
