/* A back end that does each piece of work as late as the rules allow: only when somebody waits for
 * it. Whatever the core forgets to order therefore happens in the wrong order, every time. */
#ifndef TESTS_CORE_LATE_H
#define TESTS_CORE_LATE_H

#include "support/test.h"

vxr_device *late_device(size_t max_memory, vxr_check check);

typedef struct late_counts {
    long pending;    /* pieces of work not yet done */
    long host_waits; /* for a queue or an event */
    long records;    /* of events */
} late_counts;

late_counts late_count(void);

/* While set, every wait reports a dead device. */
void late_set_faulty(bool now);

#endif
