/* Small windows: generated selection networks, with neighbouring samples in a vector's lanes. */
#include "filter/median_cpu.h"
#include "median_networks_cpu.h"

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

#define VECTOR(type) type __attribute__((vector_size(VXR_SIMD_BYTES)))
typedef VECTOR(uint8_t) keys8;
typedef VECTOR(uint16_t) keys16;
typedef VECTOR(uint32_t) keys32;
typedef VECTOR(int32_t) signed32;

/* Any of those, at any address. */
typedef keys8 __attribute__((aligned(1), may_alias)) loose_keys;

/* GCC would load again for each use, and most of these loads span two cache lines. */
static inline keys8 load_once(const char *at)
{
    keys8 keys = *(const loose_keys *)at;
#ifdef __SSE2__
    __asm__("" : "+v"(keys));
#endif
    return keys;
}

#define PICK(mask, set, clear) (((set) & (KEYS)(mask)) | ((clear) & ~(KEYS)(mask)))

/* EXTREME(min, 16, a, b) is the lanes' minimum. C has no operator for it. */
#if VXR_SIMD_BYTES == 64
#define EXTREME(which, bits, a, b) (KEYS) _mm512_##which##_epu##bits((__m512i)(a), (__m512i)(b))
#elif VXR_SIMD_BYTES == 32
#define EXTREME(which, bits, a, b) (KEYS) _mm256_##which##_epu##bits((__m256i)(a), (__m256i)(b))
#elif defined(__ARM_NEON)
#define EXTREME(which, bits, a, b) (KEYS) v##which##q_u##bits(NEON##bits(a), NEON##bits(b))
#define NEON8 (uint8x16_t)
#define NEON16 (uint16x8_t)
#define NEON32 (uint32x4_t)
#else
#define EXTREME(which, bits, a, b) EXTREME_##which(bits, a, b)
#define EXTREME_min(bits, a, b) ((a)-EXCESS##bits(a, b))
#define EXTREME_max(bits, a, b) ((b) + EXCESS##bits(a, b))
#define EXCESS32(a, b) (((a) - (b)) & (KEYS)((a) > (b)))
#if defined(__SSE2__)
#define EXCESS8(a, b) (KEYS) _mm_subs_epu8((__m128i)(a), (__m128i)(b))
#define EXCESS16(a, b) (KEYS) _mm_subs_epu16((__m128i)(a), (__m128i)(b))
#else
#define EXCESS8 EXCESS32
#define EXCESS16 EXCESS32
#endif
#endif

/* The networks' steps, for the KEYS and BITS in force. */
#define EXPANDED_EXTREME(which, bits, a, b) EXTREME(which, bits, a, b)
#define LESSER(a, b) EXPANDED_EXTREME(min, BITS, a, b)
#define GREATER(a, b) EXPANDED_EXTREME(max, BITS, a, b)

/* Intel has one port for 512-bit minima, and two for the one instruction that this becomes. */
#if VXR_SIMD_BYTES == 64
#define OTHER(a, b, lesser, serial)                                                                \
    (KEYS) _mm512_ternarylogic_epi32((__m512i)(a), (__m512i)(b), (__m512i)(lesser), 0x96)
#else
#define OTHER(a, b, lesser, serial) GREATER(a, b)
#endif
#define ONE() ((KEYS){0} + 1)
#define SUM(a, b) ((a) + (b))
#define BIT(value, number) (KEYS)(((value) & (1 << (number))) == 1 << (number))
#define INPUT(x, y) TO_KEYS(load_once(in + (y)*in_pitch + (x)*pixel))
#define OUTPUT(x, y, value) (*(loose_keys *)(out + (y)*out_pitch) = (keys8)TO_SAMPLES(value))

/* Copying 32-bit samples to keys takes longer than converting them at each use, which is
 * vxr_median_place and its inverse. */
#define TAKES_SAMPLES(bits, skips_zeros) ((bits) == 32 && !(skips_zeros))
#define TURN(value) ((value) ^ ((keys32)((signed32)(value) >> 31) & turn))
#define TO_KEYS(value) (converts ? (KEYS)(TURN((keys32)(value)) + offset) : (KEYS)(value))
#define TO_SAMPLES(value) (converts ? (KEYS)TURN((keys32)(value)-offset) : (KEYS)(value))

/* A strip touches too many short rows at once for the processor's own prefetcher, so it asks for
 * the next strip as it goes. That may lie outside the image, which a prefetch ignores. */
static inline void prefetch_rows(const char *at, size_t pitch, int first, int count)
{
    for (int row = first; row < first + count; row++)
        __builtin_prefetch(at + row * pitch, 0, 2);
}

/* The largest networks are slow to compile, so only 16-bit depth gets them, and not on SSE2. */
#if VXR_SIMD_BYTES > 16 || defined(__ARM_NEON)
#define IS_BUILT(bits, samples) ((samples) <= 9 * 9 || (bits) == 16)
#else
#define IS_BUILT(bits, samples) ((samples) <= 9 * 9)
#endif

#define NAME_OF(kind, name, bits) JOIN_NAME(kind, name, bits)
#define JOIN_NAME(kind, name, bits) kind##_##name##_##bits

/* Small windows spend much of their time on addresses, unless the size of a pixel is a constant. */
#define DEFINE_NETWORK(name, window_width, window_height, tile_width, tile_height, skips_zeros)    \
    static inline __attribute__((always_inline)) void NAME_OF(strips, name, BITS)(                 \
        const vxr_median_plan *plan, const vxr_median_tile *tile, size_t pixel)                    \
    {                                                                                              \
        const bool converts = TAKES_SAMPLES(BITS, skips_zeros);                                    \
        const uint32_t turn = plan->keys.mantissa ? INT32_MAX : 0;                                 \
        const uint32_t offset = plan->keys.sign - plan->keys.mantissa;                             \
        const size_t in_pitch = tile->keys.pitch, out_pitch = tile->medians.pitch;                 \
        for (int y = 0; y < tile->medians.height; y += (tile_height)) {                            \
            const char *in = vxr_pixels_row(&tile->keys, y);                                       \
            char *out = vxr_pixels_row(&tile->medians, y);                                         \
            const char *end = out + tile->medians.width * pixel;                                   \
            for (; out < end; in += VXR_SIMD_BYTES, out += VXR_SIMD_BYTES) {                       \
                prefetch_rows(in, in_pitch, (tile_height) + (window_height)-1, tile_height);       \
                VXR_MEDIAN_STEPS_##name                                                            \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    static void NAME_OF(network, name, BITS)(const vxr_median_plan *plan,                          \
                                             const vxr_median_tile *tile)                          \
    {                                                                                              \
        if ((window_width) * (window_height) <= 5 * 5 && plan->channels == 1)                      \
            NAME_OF(strips, name, BITS)(plan, tile, BITS / 8);                                     \
        else if (IS_BUILT(BITS, (window_width) * (window_height)))                                 \
            NAME_OF(strips, name, BITS)(plan, tile, plan->channels * (BITS / 8));                  \
    }

#define KEYS keys8
#define BITS 8
VXR_MEDIAN_NETWORKS(DEFINE_NETWORK)
#undef KEYS
#undef BITS

#define KEYS keys16
#define BITS 16
VXR_MEDIAN_NETWORKS(DEFINE_NETWORK)
#undef KEYS
#undef BITS

#define KEYS keys32
#define BITS 32
VXR_MEDIAN_NETWORKS(DEFINE_NETWORK)

#define LIST_NETWORK(name, window_width, window_height, tile_width, tile_height, skips_zeros)      \
    {window_width,                                                                                 \
     window_height,                                                                                \
     tile_height,                                                                                  \
     skips_zeros,                                                                                  \
     {network_##name##_8, network_##name##_16, network_##name##_32}},

static const struct network {
    int width, height, rows;
    bool skips_zeros;
    void (*run[3])(const vxr_median_plan *plan, const vxr_median_tile *tile);
} networks[] = {VXR_MEDIAN_NETWORKS(LIST_NETWORK)};

enum {
    TILE_BYTES = 4096,
    TILE_ROWS = 16
};

bool VXR_SIMD(vxr_median_offer_network)(const vxr_median_plan *plan, vxr_median_method *method)
{
    static const vxr_format formats[] = {VXR_U8, VXR_U16, VXR_U32};
    for (const struct network *n = networks; n < networks + VXR_COUNT_OF(networks); n++) {
        if (n->width != plan->width || n->height != plan->height ||
            n->skips_zeros != plan->keys.skips_zeros || plan->even != VXR_EVEN_LOWER ||
            !IS_BUILT(8 * plan->sample_size, n->width * n->height))
            continue;
        *method = (vxr_median_method){
            .run = n->run[plan->sample_size / 2],
            .key_format = vxr_format_with_channels(formats[plan->sample_size / 2], plan->channels),
            .width = TILE_BYTES / plan->sample_size / (plan->channels > 1 ? 4 : 1),
            .height = VXR_ROUND_UP(TILE_ROWS, n->rows),
            .step_x = VXR_SIMD_BYTES / plan->sample_size,
            .step_y = n->rows,
            .stays_inside = true,
            .takes_samples = TAKES_SAMPLES(8 * plan->sample_size, n->skips_zeros),
        };
        return true;
    }
    return false;
}
