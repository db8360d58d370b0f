/* What `info` finds, said once for both audiences: as a line on stdout, or in the --json object. */
#ifndef CLI_FACTS_H
#define CLI_FACTS_H

#include "cli.h"

/* `unit` follows the numbers on the line, and may be "". */
void cli_fact_text(const cli *cli, const char *key, const char *text);
void cli_fact_count(const cli *cli, const char *key, uint64_t count);
void cli_fact_flag(const cli *cli, const char *key, bool flag);
void cli_fact_number(const cli *cli, const char *key, double number, const char *unit);
void cli_fact_numbers(const cli *cli, const char *key, const double *numbers, int count,
                      const char *unit);

/* Facts between these are indented, or are an object. In a JSON array it has no key. */
void cli_facts_begin(const cli *cli, const char *key, bool in_array);
void cli_facts_end(void);

/* A line of a table, which JSON leaves out. */
void cli_fact_row(const cli *cli, const char *key, const char *format, ...) VXR_PRINTF(3);

#endif
