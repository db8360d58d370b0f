/* The search for the lowest of a pixel's sums, on the GPU. */
#ifndef VXR_STEREO_MINIMUM_CUH
#define VXR_STEREO_MINIMUM_CUH

#include "stereo/path.cuh"

enum {
    EXCLUDED = 0x7fff
};

/* A vxr_minimum in which a sum that does not exist is merely large. */
struct alignas(16) raw_minimum {
    uint32_t key; /* the cost above, the index below */
    uint32_t below, above, rivals;
};

VXR_DEVICE vxr_minimum decode(raw_minimum raw, uint32_t paths)
{
    const auto or_none = [paths](uint32_t sum) { return sum < paths * ABSENT ? sum : VXR_NO_COST; };
    return {(int)(raw.key & 0xffff), raw.key >> 16, or_none(raw.below), or_none(raw.above),
            or_none(min(raw.rivals >> 16, raw.rivals & 0xffff))};
}

/* A pixel's sums in shared memory. The padding keeps two pixels' readers in different banks. */
template <int DEPTH>
union alignas(16) pixel_sums {
    words<DEPTH> of_lane[32];
    uint4 chunks[8 * DEPTH + 4];
    uint16_t halves[64 * DEPTH];
};

VXR_DEVICE uint32_t chunk_min(uint4 chunk)
{
    return pair_min(pair_min3(chunk.x, chunk.y, chunk.z), chunk.w);
}

/* A team of neighbouring lanes searches each pixel, so that a whole segment shares the work that
 * is not per disparity. Spoils the sums. */
template <int DEPTH, int TEAM>
VXR_DEVICE raw_minimum find_minimum(pixel_sums<DEPTH> *sums)
{
    const uint32_t member = threadIdx.x % TEAM, chunks = 8 * DEPTH, last = 64 * DEPTH - 1;
    uint32_t key = ~0U; /* the cost above, and index / 4 below */
#pragma unroll
    for (uint32_t chunk = 0; chunk < chunks; chunk += TEAM) {
        const uint32_t lowest = chunk_min(sums->chunks[chunk + member]);
        key = min(key, min(lowest * 0x10000 + chunk, __byte_perm(chunks + chunk, lowest, 0x7610)));
    }
    key += member;
#pragma unroll
    for (int distance = 1; distance < TEAM; distance *= 2)
        key = min(key, __shfl_xor_sync(~0U, key, distance));

    const auto sum_at = [sums](uint32_t index) -> uint16_t & {
        return sums->halves[index % (32 * DEPTH) * 2 + index / (32 * DEPTH)];
    };
    const uint32_t first = (key & 0xffff) * 4;
    const uint16_t *four = &sum_at(first);
    key = first +
          min(min(four[0] << 16, four[2] << 16 | 1), min(four[4] << 16 | 2, four[6] << 16 | 3));
    const uint32_t index = key & 0xffff;
    uint16_t &below = sum_at(max(index, 1U) - 1), &above = sum_at(min(index + 1, last));
    raw_minimum best = {key, below | (index == 0 ? EXCLUDED : 0U),
                        above | (index == last ? EXCLUDED : 0U), pair_of(EXCLUDED)};

    __syncwarp();
    if (member == 0)
        below = above = sum_at(index) = EXCLUDED;
    __syncwarp();
#pragma unroll
    for (uint32_t chunk = 0; chunk < chunks; chunk += TEAM) {
        const uint4 rest = sums->chunks[chunk + member];
        best.rivals = pair_min3(pair_min3(best.rivals, rest.x, rest.y), rest.z, rest.w);
    }
#pragma unroll
    for (int distance = 1; distance < TEAM; distance *= 2)
        best.rivals = pair_min(best.rivals, __shfl_xor_sync(~0U, best.rivals, distance));
    return best;
}

#endif
