/* A generator's life and its position. */
#include "random/generator.h"

#include <inttypes.h>
#include <string.h>

vxr_status vxr_random_create(vxr_random **random, vxr_device *device, uint64_t seed,
                             const vxr_random_options *options)
{
    VXR_REQUIRE_EMPTY(random);
    VXR_REQUIRE(device);
    vxr_random_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    if ((unsigned)chosen.ordering > VXR_ORDERING_LEGACY)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s: ordering is %d; use VXR_ORDERING_DEFAULT or VXR_ORDERING_LEGACY",
                        __func__, (int)chosen.ordering);

    vxr_random *made = vxr_alloc(1, sizeof *made, "a generator");
    if (!made)
        return VXR_ERROR_MEMORY;
    pthread_mutex_init(&made->lock, NULL);
    made->place = (vxr_place){seed, chosen.ordering, 0};
    const vxr_status status = vxr_engine_create(&made->engine, device);
    if (status != VXR_OK)
        vxr_random_destroy(&made);
    *random = made;
    return status;
}

void vxr_random_destroy(vxr_random **random)
{
    if (!random || !*random)
        return;
    vxr_engine_destroy(&(*random)->engine);
    pthread_mutex_destroy(&(*random)->lock);
    vxr_free(*random);
    *random = NULL;
}

vxr_status vxr_random_seed(vxr_random *random, uint64_t seed)
{
    VXR_REQUIRE(random);
    pthread_mutex_lock(&random->lock);
    random->place.seed = seed;
    random->place.position = 0;
    pthread_mutex_unlock(&random->lock);
    return VXR_OK;
}

vxr_status vxr_place_check_room(vxr_place place, uint64_t count)
{
    if (count > UINT64_MAX - place.position)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "a count of %" PRIu64 " overflows the generator's position, %" PRIu64
                        ": a sequence ends after 2^64 - 1 values, so go on with another seed",
                        count, place.position);
    return VXR_OK;
}

vxr_status vxr_random_skip(vxr_random *random, uint64_t count)
{
    VXR_REQUIRE(random);
    pthread_mutex_lock(&random->lock);
    const vxr_status status = vxr_place_check_room(random->place, count);
    if (status == VXR_OK)
        random->place.position += count;
    pthread_mutex_unlock(&random->lock);
    return status;
}

static vxr_place place_of(vxr_random *random)
{
    pthread_mutex_lock(&random->lock);
    const vxr_place place = random->place;
    pthread_mutex_unlock(&random->lock);
    return place;
}

uint64_t vxr_random_position(vxr_random *random)
{
    return random ? place_of(random).position : 0;
}

/* A saved state, as docs/random.md lays it out. */
enum {
    VERSION = 1,
    AT_VERSION = 12,
    AT_ORDERING = 16,
    AT_SEED = 20,
    AT_POSITION = 28,
    AT_CHECKSUM = 36,
};

static const char signature[AT_VERSION + 1] = "voxrig mtgp\n";

static void put(uint8_t *bytes, int size, uint64_t value)
{
    for (int i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

static uint64_t get(const uint8_t *bytes, int size)
{
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

/* zlib's CRC-32, which this library does not link. */
static uint32_t checksum(const uint8_t *state)
{
    uint32_t crc = UINT32_MAX;
    for (int bit = 0; bit < 8 * AT_CHECKSUM; bit++)
        crc = crc >> 1 ^ ((crc ^ (uint32_t)state[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    return ~crc;
}

vxr_status vxr_random_save(vxr_random *random, void *state, size_t bytes)
{
    VXR_REQUIRE(random);
    VXR_REQUIRE(state);
    if (bytes != VXR_RANDOM_STATE_BYTES)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: bytes is %zu, but a state takes %d", __func__,
                        bytes, VXR_RANDOM_STATE_BYTES);
    const vxr_place place = place_of(random);
    uint8_t *out = state;
    memcpy(out, signature, AT_VERSION);
    put(out + AT_VERSION, 4, VERSION);
    put(out + AT_ORDERING, 4, place.ordering);
    put(out + AT_SEED, 8, place.seed);
    put(out + AT_POSITION, 8, place.position);
    put(out + AT_CHECKSUM, 4, checksum(out));
    return VXR_OK;
}

static vxr_status check_state(const uint8_t *state, size_t bytes)
{
    if (bytes < AT_ORDERING || memcmp(state, signature, AT_VERSION) != 0)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "these %zu bytes are not a generator's saved state, which has %d and "
                        "starts with \"voxrig mtgp\"",
                        bytes, VXR_RANDOM_STATE_BYTES);
    const uint64_t version = get(state + AT_VERSION, 4);
    if (version != VERSION)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "the saved state has version %" PRIu64
                        ", and this voxrig reads version %d: "
                        "it is corrupt, or needs a newer voxrig",
                        version, VERSION);
    if (bytes != VXR_RANDOM_STATE_BYTES)
        return vxr_fail(VXR_ERROR_FORMAT, "the saved state is corrupt: it has %zu bytes, not %d",
                        bytes, VXR_RANDOM_STATE_BYTES);
    if (get(state + AT_CHECKSUM, 4) != checksum(state))
        return vxr_fail(VXR_ERROR_FORMAT, "the saved state is corrupt: its checksum is wrong");
    const uint64_t ordering = get(state + AT_ORDERING, 4);
    if (ordering > VXR_ORDERING_LEGACY)
        return vxr_fail(VXR_ERROR_FORMAT, "the saved state has an unknown ordering, %" PRIu64,
                        ordering);
    return VXR_OK;
}

vxr_status vxr_random_restore(vxr_random *random, const void *state, size_t bytes)
{
    VXR_REQUIRE(random);
    VXR_REQUIRE(state);
    const uint8_t *in = state;
    VXR_TRY(check_state(in, bytes));
    pthread_mutex_lock(&random->lock);
    random->place = (vxr_place){get(in + AT_SEED, 8), (vxr_ordering)get(in + AT_ORDERING, 4),
                                get(in + AT_POSITION, 8)};
    pthread_mutex_unlock(&random->lock);
    return VXR_OK;
}
