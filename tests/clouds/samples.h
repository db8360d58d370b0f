/* One small cloud, written in every format by code that shares nothing with the readers. */
#ifndef TESTS_CLOUDS_SAMPLES_H
#define TESTS_CLOUDS_SAMPLES_H

#include <stddef.h>
#include <stdint.h>

enum {
    SAMPLE_POINTS = 24,
    SAMPLE_KINDS = 7,
};

typedef struct sample_point {
    float position[3], time;
    uint8_t colour[3];
} sample_point;

typedef struct sample_file {
    const char *name, *format;
    size_t size;
    char bytes[4096];
} sample_file;

sample_point sample_point_at(int index);

/* All but the last, a .bin, have colours and times. */
sample_file sample_file_of(int kind);

#endif
