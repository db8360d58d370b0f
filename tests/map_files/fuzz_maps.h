/* What the fuzz targets for map files share. */
#ifndef TESTS_MAP_FILES_FUZZ_MAPS_H
#define TESTS_MAP_FILES_FUZZ_MAPS_H

#include "fuzz/fuzz.h"

/* Either the bytes are refused by name, or they give a map that can be written and read again. */
void fuzz_map(const uint8_t *data, size_t size);

/* Seeds small maps in the format that `name` picks. */
void fuzz_seed_maps(const char *name);

#endif
