/* What the tests of random numbers share. */
#ifndef TESTS_RANDOM_DRAWS_H
#define TESTS_RANDOM_DRAWS_H

#include <voxrig/random.h>

#include "support/test.h"

#define ORDERING(which) VXR_OPTIONS(vxr_random_options, .ordering = (which))
#define DISTRIBUTION(which) VXR_OPTIONS(vxr_draw_options, .distribution = (which))

/* Words in one round of all the twisters. */
size_t round_of(vxr_ordering ordering);

vxr_random *generator_at(vxr_device *device, uint64_t seed, vxr_ordering ordering,
                         uint64_t position);

/* The results of these three are freed with free(). */
void *next_values(vxr_device *device, vxr_random *random, size_t count,
                  vxr_distribution distribution);
void *values_at(vxr_device *device, uint64_t seed, vxr_ordering ordering, uint64_t position,
                size_t count, vxr_distribution distribution);

/* MTGP32 as its paper has it, one word at a time. Only the parameter sets are the library's. */
uint32_t *oracle_words(uint64_t seed, vxr_ordering ordering, size_t count);

/* A failure names the first of the 32-bit values that differs. */
void assert_values_equal(const void *actual, const void *expected, size_t count);

#endif
