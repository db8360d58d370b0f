#include "base/processor.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/spin.h"

void vxr_processor_name(char *name, size_t size)
{
    snprintf(name, size, "CPU");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256], model[128];
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, "model name : %127[^\n]", model) == 1) {
            snprintf(name, size, "%s", model);
            break;
        }
    }
    fclose(file);
}

int vxr_processor_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

/* The same features as the flags in cmake/compilers.cmake. */
vxr_isa vxr_processor_isa(void)
{
#ifdef __x86_64__
#define HAS __builtin_cpu_supports
    if (HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("popcnt")) {
        const bool wide = HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") &&
                          HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512bitalg") &&
                          HAS("avx512vpopcntdq");
        return wide ? VXR_ISA_AVX512 : VXR_ISA_AVX2;
    }
#undef HAS
#endif
    return VXR_ISA_BASELINE;
}

const char *vxr_isa_name(vxr_isa isa)
{
    static const char *const names[] = {"best", "baseline", "avx2", "avx512"};
    return (unsigned)isa <= VXR_ISA_AVX512 ? names[isa] : "invalid";
}

unsigned vxr_thread_shard(void)
{
    static atomic_uint threads;
    static _Thread_local unsigned shard_plus_one;
    if (!shard_plus_one)
        shard_plus_one = threads++ % VXR_SHARDS + 1;
    return shard_plus_one - 1;
}
