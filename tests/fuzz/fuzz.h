/* What a fuzz target defines, and what it may use. Add one with vxr_fuzz(NAME) beside the tests of
 * its area, and run it with tests/fuzz/run. Targets run in the repository's root. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/common.h"

/* The target defines these two. */

/* Reads one input. It must free all that it allocates. */
void fuzz_input(const uint8_t *data, size_t size);

/* Makes the first inputs, with the calls below. An input that once found a fault belongs here. */
void fuzz_make_seeds(void);

/* Seeds */

void fuzz_seed(const void *data, size_t size);
void fuzz_seed_text(const char *text);
void fuzz_seed_file(const char *path);

/* Scratch files. A path lasts until the program ends, and the same name gives the same path. */

const char *fuzz_path(const char *name);
const char *fuzz_file(const char *name, const void *data, size_t size);

/* Ends the run, for a rule that was broken; in every build, unlike assert. */
#define fuzz_require(condition) ((condition) ? (void)0 : fuzz_broken(#condition, VXR_HERE))
_Noreturn void fuzz_broken(const char *condition, const char *site);

/* For libFuzzer, and for replay.c in its place */

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_replay(const char *path);
void fuzz_replay_seeds(void);

#endif
