/* The mesher on the CPU, where a squad is one thread. Each function copies its work, so that no
 * store can alias that. */
#include "map/query/mesh/kernels.h"

static void mesh_whole(const vxr_whole_work *work, vxr_whole_pass pass, uint32_t first,
                       uint32_t end)
{
    const vxr_whole_work own = *work;
    vxr_whole_scratch scratch;
    for (uint32_t index = first; index < end; index++) {
        if (pass == VXR_PASS_COUNT)
            vxr_count_block(&own, index, &scratch);
        else
            vxr_fill_block(&own, index, &scratch);
    }
}

static void mesh_pieces(const vxr_piece_work *work, uint32_t first, uint32_t end)
{
    const vxr_piece_work own = *work;
    vxr_piece_scratch scratch;
    for (uint32_t index = first; index < end; index++)
        vxr_make_piece(&own, index, &scratch);
}

const vxr_cpu_mesher VXR_SIMD(vxr_mesher) = {mesh_whole, mesh_pieces};
