/* A batch's hits and misses into a page, on the CPU. */
#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "layers/occupancy/kernels.h"

enum {
    LANES = VXR_SIMD_BYTES / 2
};

typedef int16_t shorts __attribute__((vector_size(VXR_SIMD_BYTES)));

/* All ones in the lanes whose voxels, from `first` on, have their bits set. */
static inline shorts mask_of(const uint64_t *bits, int first)
{
    const uint64_t own = bits[first / 64] >> first % 64;
#if VXR_SIMD_BYTES == 64
    return (shorts)_mm512_movm_epi16((uint32_t)own);
#else
    shorts each;
    for (int lane = 0; lane < LANES; lane++)
        each[lane] = (int16_t)(1 << lane);
    return (each & (int16_t)own) == each;
#endif
}

static inline shorts pick(shorts mask, shorts if_set, shorts otherwise)
{
    return (if_set & mask) | (otherwise & ~mask);
}

/* A vxr_log_odds_step in every lane. */
typedef struct step {
    shorts amount, low, high;
} step;

static inline step step_of(int16_t amount, const vxr_map_rule *rule)
{
    const shorts zero = {0};
    const vxr_log_odds_step one = vxr_step_of(amount, *rule);
    return (step){zero + one.amount, zero + one.low, zero + one.high};
}

static inline shorts clamped(shorts value, shorts low, shorts high)
{
#if VXR_SIMD_BYTES == 64
    return (shorts)_mm512_min_epi16(_mm512_max_epi16((__m512i)value, (__m512i)low), (__m512i)high);
#elif VXR_SIMD_BYTES == 32
    return (shorts)_mm256_min_epi16(_mm256_max_epi16((__m256i)value, (__m256i)low), (__m256i)high);
#else
    value = pick(value < low, low, value);
    return pick(value > high, high, value);
#endif
}

static inline shorts stepped(shorts log_odds, const step *by)
{
    return clamped(log_odds, by->low, by->high) + by->amount;
}

static bool any_lane(shorts value)
{
    uint64_t words[VXR_SIMD_BYTES / 8], any = 0;
    memcpy(words, &value, sizeof words);
    for (size_t i = 0; i < VXR_COUNT_OF(words); i++)
        any |= words[i];
    return any != 0;
}

void VXR_SIMD(vxr_update_log_odds)(const vxr_updating *updating, const vxr_page_update *update,
                                   const void *work)
{
    const vxr_map_rule *rule = work;
    const step hit = step_of(rule->hit, rule), miss = step_of(rule->miss, rule);
    const shorts unknown = (shorts){0} + VXR_UNKNOWN;
    int16_t *voxels = update->page;
    bool fresh = update->fresh;
    for (const vxr_mark_link *link = update->marks.link; link; fresh = false) {
        const int frame = link->frame;
        const vxr_block_marks marks = vxr_next_marks(&link);
        shorts changes = {0};
#pragma GCC unroll 8
        for (int first = 0; first < VXR_BLOCK_VOXELS; first += LANES) {
            shorts before = unknown;
            if (!fresh)
                memcpy(&before, voxels + first, sizeof before);
            const shorts known = before & (before != unknown);
            const shorts after =
                pick(mask_of(marks.hits, first), stepped(known, &hit),
                     pick(mask_of(marks.misses, first), stepped(known, &miss), before));
            changes |= after ^ before;
            memcpy(voxels + first, &after, sizeof after);
        }
        if (any_lane(changes))
            vxr_page_changed(updating, update, frame);
    }
}
