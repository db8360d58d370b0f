#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz_maps.h"

static void seal(uint8_t *bytes, size_t from, size_t to)
{
    const uint32_t sum = libdeflate_crc32(0, bytes + from, to - from);
    memcpy(bytes + to, &sum, sizeof sum);
}

/* No mutation would get past the checksums, so each input is also tried with them mended. */
void fuzz_input(const uint8_t *data, size_t size)
{
    fuzz_map(data, size);
    if (size < 52)
        return;
    uint8_t *mended = malloc(size);
    fuzz_require(mended);
    memcpy(mended, data, size);
    seal(mended, 0, 44);
    seal(mended, 48, size - 4);
    fuzz_map(mended, size);
    free(mended);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_maps("seed.vxm");
    fuzz_seed_file("tests/map_files/version1.vxm");
}
