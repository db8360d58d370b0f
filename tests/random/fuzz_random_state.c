/* Saved states: one that is taken saves back to the same bytes, and one that is not moves nothing.
 */
#include <string.h>

#include <voxrig/random.h>

#include "fuzz/fuzz.h"

static vxr_random *create(vxr_device **device, vxr_ordering ordering)
{
    vxr_random *random = NULL;
    fuzz_require(!vxr_device_create(device, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1)));
    fuzz_require(!vxr_random_create(&random, *device, 1234,
                                    VXR_OPTIONS(vxr_random_options, .ordering = ordering)));
    fuzz_require(!vxr_random_skip(random, 77));
    return random;
}

static void restore(vxr_random *random, const uint8_t *data, size_t size)
{
    uint8_t before[VXR_RANDOM_STATE_BYTES], after[VXR_RANDOM_STATE_BYTES];
    fuzz_require(!vxr_random_save(random, before, sizeof before));
    const vxr_status status = vxr_random_restore(random, data, size);
    fuzz_require(status == VXR_OK ? size == sizeof after : status == VXR_ERROR_FORMAT);
    fuzz_require(!vxr_random_save(random, after, sizeof after));
    fuzz_require(!memcmp(after, status == VXR_OK ? data : before, sizeof after));
}

/* Lets the fuzzer reach what lies behind the checksum. */
static void mend_checksum(uint8_t state[VXR_RANDOM_STATE_BYTES])
{
    uint32_t crc = UINT32_MAX;
    for (int i = 0; i < VXR_RANDOM_STATE_BYTES - 4; i++) {
        crc ^= state[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
    }
    crc = ~crc;
    memcpy(state + VXR_RANDOM_STATE_BYTES - 4, &crc, 4);
}

void fuzz_input(const uint8_t *data, size_t size)
{
    vxr_device *device = NULL;
    vxr_random *random = create(&device, VXR_ORDERING_DEFAULT);
    uint8_t mended[VXR_RANDOM_STATE_BYTES] = {0};
    if (size) {
        restore(random, data, size);
        memcpy(mended, data, VXR_MIN(size, sizeof mended));
    }
    mend_checksum(mended);
    restore(random, mended, sizeof mended);
    vxr_random_destroy(&random);
    fuzz_require(!vxr_device_destroy(&device));
}

void fuzz_make_seeds(void)
{
    for (vxr_ordering ordering = 0; ordering <= VXR_ORDERING_LEGACY; ordering++) {
        vxr_device *device = NULL;
        vxr_random *random = create(&device, ordering);
        uint8_t state[VXR_RANDOM_STATE_BYTES];
        fuzz_require(!vxr_random_save(random, state, sizeof state));
        fuzz_seed(state, sizeof state);
        fuzz_seed(state, sizeof state - 1);
        vxr_random_destroy(&random);
        fuzz_require(!vxr_device_destroy(&device));
    }
}
