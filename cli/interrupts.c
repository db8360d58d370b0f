/* The ordinary ways of stopping a command, which let it save its work first. */
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "cli.h"

/* `timeout` and service managers signal both a process and its group, which is one request. */
static const long long same_request_ms = 1000;

static atomic_llong first_at_ms; /* 0 until the first signal */

static void note_interrupt(int number)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000 + 1;
    long long first = 0;
    if (atomic_compare_exchange_strong(&first_at_ms, &first, now))
        return;
    /* A terminal that has gone cannot be losing its patience. */
    if (number != SIGHUP && now - first > same_request_ms) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void cli_catch_interrupts(void)
{
    const struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup it stays ignored. */
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

bool cli_interrupted(void)
{
    return first_at_ms != 0;
}
