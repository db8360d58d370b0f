/* Passes over the map whose items are independent. Each body is written once, as
 * `NAME(const WORK *work, size_t item)`, and NAME_each(job, work, count) runs it for every item: as
 * a kernel with a thread an item, or on the CPU's threads in runs of GRAIN items. */
#ifndef VXR_MAP_PASSES_H
#define VXR_MAP_PASSES_H

#include "map/distance_items.h"
#include "map/edit_items.h"
#include "map/query_items.h"

VXR_BEGIN_C

/* Merging adds blocks, which on the CPU only one thread may do. */
#define VXR_MAP_PASSES(X)                                                                          \
    X(vxr_answer_point, vxr_batch_work, 4096)                                                      \
    X(vxr_answer_box, vxr_batch_work, 1024)                                                        \
    X(vxr_answer_ray, vxr_batch_work, 256)                                                         \
    X(vxr_render_pixel, vxr_render_work, 256)                                                      \
    X(vxr_costmap_cell, vxr_costmap_work, 1024)                                                    \
    X(vxr_distance_seed, vxr_distance_work, 4096)                                                  \
    X(vxr_distance_finish, vxr_distance_work, 65536)                                               \
    X(vxr_distance_gradient, vxr_distance_work, 16384)                                             \
    X(vxr_forget_block, vxr_forget_work, 256)                                                      \
    X(vxr_move_block, vxr_move_work, 1024)                                                         \
    X(vxr_gather_block, vxr_move_work, 1024)                                                       \
    X(vxr_match_block, vxr_move_work, 4096)                                                        \
    X(vxr_merge_block, vxr_move_work, PTRDIFF_MAX)

#define VXR_DECLARE_PASS(name, work_type, grain)                                                   \
    void name##_each(const vxr_job *job, const work_type *work, size_t count);                     \
    void name##_cuda(const vxr_job *job, const work_type *work, size_t count);
VXR_MAP_PASSES(VXR_DECLARE_PASS)
#undef VXR_DECLARE_PASS

VXR_END_C

#endif
