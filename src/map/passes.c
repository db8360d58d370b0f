#include "map/passes.h"

typedef struct runs {
    const void *work;
    size_t count, grain;
} runs;

#define DEFINE_PASS(name, work_type, least_grain)                                                  \
    static void name##_run(void *data, int index, int worker)                                      \
    {                                                                                              \
        (void)worker;                                                                              \
        const runs *all = data;                                                                    \
        const work_type work = *(const work_type *)all->work; /* a copy that no store can alias */ \
        const size_t first = (size_t)index * all->grain;                                           \
        for (size_t i = first, end = VXR_MIN(first + all->grain, all->count); i < end; i++)        \
            name(&work, i);                                                                        \
    }                                                                                              \
                                                                                                   \
    void name##_each(const vxr_job *job, const work_type *work, size_t count)                      \
    {                                                                                              \
        runs all = {work, count, VXR_MAX(least_grain, count >> 20)};                               \
        if (job->status || !count)                                                                 \
            return;                                                                                \
        if (VXR_ON_GPU(job))                                                                       \
            name##_cuda(job, work, count);                                                         \
        else                                                                                       \
            vxr_job_parallel(job, (int)VXR_DIVIDE_UP(count, all.grain), name##_run, &all);         \
    }

VXR_MAP_PASSES(DEFINE_PASS)
