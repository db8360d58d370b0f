/* What main.c needs of the skeleton, and commands do not. */
#ifndef CLI_INTERNAL_H
#define CLI_INTERNAL_H

#include "cli.h"

void cli_report_enable(void);
void cli_report_error(const char *message); /* only the first is kept */

/* Prints the object, if --json asked for one. False if stdout failed. */
bool cli_report_print(void);

/* Wipes the progress bar. */
void cli_progress_end(void);

#endif
