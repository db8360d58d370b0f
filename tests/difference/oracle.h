/* Frame difference as the manual words it, one sample at a time. */
#ifndef TESTS_DIFFERENCE_ORACLE_H
#define TESTS_DIFFERENCE_ORACLE_H

#include <voxrig/difference.h>

typedef struct oracle {
    vxr_difference_options options; /* with no defaults left */
    vxr_pixels reference;
    int64_t *average; /* in 65536ths */
} oracle;

/* Sample i of packed pixels. */
double oracle_get(const vxr_pixels *pixels, size_t i);
void oracle_put(const vxr_pixels *pixels, size_t i, double value);
size_t oracle_samples(const vxr_pixels *pixels);

void oracle_set_reference(oracle *self, const vxr_pixels *frame);
void oracle_follow(oracle *self, const vxr_pixels *frame);
void oracle_destroy(oracle *self);

void oracle_subtract(const oracle *self, const vxr_pixels *frame, const vxr_pixels *target);
void oracle_absolute(const oracle *self, const vxr_pixels *frame, const vxr_pixels *target);
void oracle_residual(const oracle *self, const vxr_pixels *frame, const vxr_pixels *target);

/* The blocks start as zeros. Gives the count. */
uint64_t oracle_mask(const oracle *self, const vxr_pixels *frame, double threshold, int block,
                     const vxr_pixels *mask, const vxr_pixels *counts, const vxr_pixels *sums);

#endif
