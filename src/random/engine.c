#include "random/engine.h"

#include <string.h>

enum {
    LEGACY_TWISTERS = 64,
    LONGEST_LEAP = VXR_LEAP_ROUNDS << (VXR_LEAPS - 1),
    /* Up to these many rounds, a way that needs no new polynomials is the quicker one. */
    NEAR_ON_CPU = 4096,
    NEAR_ON_GPU = 256 * LONGEST_LEAP,
    BLOCKS_TO_FILL = 3,     /* a multiprocessor */
    WORDS_A_THREAD = 65536, /* fewer are not worth waking it for */
};

static int twister_count(vxr_ordering ordering)
{
    return ordering == VXR_ORDERING_LEGACY ? LEGACY_TWISTERS : VXR_MAX_TWISTERS;
}

static size_t round_words(vxr_ordering ordering)
{
    return (size_t)twister_count(ordering) * VXR_ROUND_WORDS;
}

vxr_status vxr_engine_create(vxr_engine *engine, vxr_device *device)
{
    return vxr_buffer_create(&engine->twisters, device, vxr_twister, VXR_MAX_TWISTERS,
                             VXR_OPTIONS(vxr_memory_options, .name = "a generator's state"));
}

void vxr_engine_destroy(vxr_engine *engine)
{
    vxr_buffer_release(&engine->twisters);
    vxr_buffer_release(&engine->leaps);
}

/* MTGP32's seeding, with cuRAND's choice of a seed for each twister. */
static void seed_twisters(vxr_twister *twisters, int count, uint64_t seed)
{
    for (int i = 0; i < count; i++) {
        const vxr_twister_parameters *set = &vxr_twister_sets[i];
        const uint32_t hidden = set->recursion[2] ^ set->recursion[3] << 16;
        const uint32_t folded = hidden + (hidden >> 16);
        twisters[i].parameters = *set;
        memset(twisters[i].words, (uint8_t)(folded + (folded >> 8)), sizeof twisters[i].words);
        twisters[i].words[0] = (uint32_t)(seed ^ seed >> 32) + (uint32_t)i + 1;
        twisters[i].words[1] = hidden;
    }
    /* Each word waits for the one before, so several twisters go abreast. */
    for (vxr_twister *group = twisters; group < twisters + count; group += 8) {
        for (uint32_t n = 1; n < VXR_TWISTER_WORDS; n++) {
            for (int i = 0; i < 8; i++) {
                const uint32_t before = group[i].words[n - 1];
                group[i].words[n] ^= 1812433253 * (before ^ before >> 30) + n;
            }
        }
    }
}

static vxr_status seed(vxr_job *job, vxr_twister *twisters, vxr_place place)
{
    const size_t count = (size_t)twister_count(place.ordering);
    vxr_twister *host = vxr_alloc(count, sizeof *host, "a generator's first state");
    if (!host)
        return VXR_ERROR_MEMORY;
    seed_twisters(host, (int)count, place.seed);
    vxr_job_copy(job, host, twisters, count * sizeof *host);
    vxr_free(host);
    return job->status;
}

typedef struct cpu_work {
    const vxr_twister_kernels *kernels;
    const vxr_advance *advance;
    const vxr_draw *draw;
    int tasks;
} cpu_work;

static void advance_task(void *data, int index, int worker)
{
    (void)worker;
    const cpu_work *work = data;
    work->kernels->advance(work->advance, index);
}

static void draw_task(void *data, int index, int worker)
{
    (void)worker;
    const cpu_work *work = data;
    const int count = work->draw->twister_count;
    work->kernels->draw(work->draw, index * count / work->tasks, (index + 1) * count / work->tasks);
}

static void run_advance(const vxr_job *job, const vxr_advance *advance)
{
    if (VXR_ON_GPU(job)) {
        vxr_advance_cuda(job, advance);
    } else {
        cpu_work work = {VXR_SIMD_PICK(job->info->isa, vxr_twister_cpu), .advance = advance};
        vxr_job_parallel(job, advance->twister_count, advance_task, &work);
    }
}

typedef struct powers {
    vxr_polynomial leaps[VXR_MAX_TWISTERS];
    uint64_t exponent;
} powers;

static void power_task(void *data, int index, int worker)
{
    (void)worker;
    powers *work = data;
    vxr_polynomial_power(&vxr_characteristics[index], work->exponent, &work->leaps[index]);
}

/* In one leap, whose polynomials the host works out. */
static vxr_status advance_far(vxr_job *job, vxr_advance advance)
{
    const size_t count = (size_t)advance.twister_count;
    vxr_polynomial *leaps = vxr_job_scratch(job, count, sizeof *leaps);
    VXR_TRY(job->status);
    powers *work = vxr_alloc(1, sizeof *work, "the polynomials of a skip");
    if (!work)
        return VXR_ERROR_MEMORY;
    work->exponent = (uint64_t)advance.rounds * VXR_ROUND_WORDS;
    vxr_job_parallel(job, advance.twister_count, power_task, work);
    vxr_job_copy(job, work->leaps, leaps, count * sizeof *leaps);
    vxr_free(work);
    VXR_TRY(job->status);

    advance.leaps = leaps;
    advance.rounds = 0;
    run_advance(job, &advance);
    return VXR_OK;
}

#if VXR_HAVE_CUDA
static vxr_status upload_leaps(vxr_job *job, vxr_engine *engine)
{
    VXR_TRY(vxr_buffer_create(&engine->leaps, job->device, vxr_leaps, 1,
                              VXR_OPTIONS(vxr_memory_options, .name = "a generator's leaps")));
    void *table = vxr_job_buffer(job, "random", engine->leaps, VXR_WRITE).data;
    if (vxr_job_copy(job, vxr_leaps, table, sizeof vxr_leaps) != VXR_OK)
        vxr_buffer_release(&engine->leaps);
    return job->status;
}

/* In leaps from the table, and then round by round. */
static vxr_status advance_near_on_gpu(vxr_job *job, vxr_engine *engine, vxr_advance advance)
{
    if (!engine->leaps.id)
        VXR_TRY(upload_leaps(job, engine));
    const vxr_polynomial *table = vxr_job_buffer(job, "random", engine->leaps, VXR_READ).data;
    VXR_TRY(job->status);
    size_t left = advance.rounds;
    for (int leap = VXR_LEAPS - 1; leap >= 0; leap--) {
        while (left >= (size_t)VXR_LEAP_ROUNDS << leap) {
            left -= (size_t)VXR_LEAP_ROUNDS << leap;
            advance.leaps = table + leap * VXR_MAX_TWISTERS;
            advance.rounds = left < VXR_LEAP_ROUNDS ? left : 0;
            vxr_advance_cuda(job, &advance);
            advance.source = advance.target;
        }
    }
    return VXR_OK;
}
#endif

static vxr_status advance_by(vxr_job *job, vxr_engine *engine, vxr_advance advance)
{
    if (advance.rounds > (VXR_ON_GPU(job) ? NEAR_ON_GPU : NEAR_ON_CPU))
        return advance_far(job, advance);
#if VXR_HAVE_CUDA
    if (VXR_ON_GPU(job) && advance.rounds >= VXR_LEAP_ROUNDS)
        return advance_near_on_gpu(job, engine, advance);
#endif
    (void)engine;
    run_advance(job, &advance);
    return VXR_OK;
}

/* Claims the twisters, and brings them to the start of the round that holds `place`. */
static vxr_status bring(vxr_job *job, vxr_engine *engine, vxr_place place, vxr_twister **twisters)
{
    *twisters = vxr_job_buffer(job, "random", engine->twisters, VXR_WRITE).data;
    VXR_TRY(job->status);
    const size_t words = round_words(place.ordering);
    place.position -= place.position % words;
    const bool on_the_way = engine->seeded && engine->place.seed == place.seed &&
                            engine->place.ordering == place.ordering &&
                            engine->place.position <= place.position;
    engine->seeded = false;
    if (!on_the_way)
        VXR_TRY(seed(job, *twisters, place));
    const size_t rounds = (place.position - (on_the_way ? engine->place.position : 0)) / words;
    if (rounds)
        VXR_TRY(advance_by(
            job, engine,
            (vxr_advance){*twisters, *twisters, twister_count(place.ordering), .rounds = rounds}));
    engine->seeded = true;
    engine->place = place;
    return VXR_OK;
}

/* 192 blocks fill a large GPU unevenly, and 64 not at all. A segment is whole leaps of one size,
 * since a leap of any size costs about as much as drawing 500 rounds. */
static vxr_segments plan_segments(const vxr_job *job, const vxr_draw *draw, int sharing)
{
    const size_t wanted =
        (size_t)((BLOCKS_TO_FILL * job->info->multiprocessors + draw->twister_count / 2) /
                 (draw->twister_count * sharing));
    const size_t count = VXR_MIN(wanted, draw->rounds / (2 * VXR_LEAP_ROUNDS));
    if (count < 2)
        return (vxr_segments){1, draw->rounds, draw->twisters};
    const size_t even = draw->rounds / count;
    const size_t leap = even >= LONGEST_LEAP ? LONGEST_LEAP : 2 * VXR_LEAP_ROUNDS;
    const size_t rounds = VXR_MIN((even + leap / 2) / leap * leap, NEAR_ON_GPU);
    return (vxr_segments){(int)((draw->rounds + rounds / 2) / rounds), rounds};
}

static vxr_status draw_on_gpu(vxr_job *job, vxr_engine *engine, const vxr_draw *draw, int sharing)
{
    vxr_segments segments = plan_segments(job, draw, sharing);
    if (!segments.starts) {
        const int count = draw->twister_count;
        vxr_twister *starts = vxr_job_scratch(job, (size_t)count * segments.count, sizeof *starts);
        VXR_TRY(vxr_job_copy(job, draw->twisters, starts, (size_t)count * sizeof *starts));
        segments.starts = starts;
        for (int i = 1; i < segments.count; i++, starts += count)
            VXR_TRY(advance_by(
                job, engine, (vxr_advance){starts, starts + count, count, NULL, segments.rounds}));
    }
    vxr_draw_cuda(job, draw, &segments);
    return VXR_OK;
}

static void draw_on_cpu(const vxr_job *job, const vxr_draw *draw)
{
    const size_t threads = (size_t)VXR_MIN(job->info->threads, draw->twister_count);
    cpu_work work = {VXR_SIMD_PICK(job->info->isa, vxr_twister_cpu), .draw = draw,
                     .tasks = (int)VXR_CLAMP(draw->values.count / WORDS_A_THREAD, 1, threads)};
    vxr_job_parallel(job, work.tasks, draw_task, &work);
}

vxr_status vxr_engine_draw(vxr_job *job, vxr_engine *engine, vxr_place from,
                           const vxr_values *values, int sharing)
{
    const size_t words = round_words(from.ordering), spent = from.position % words;
    vxr_draw draw = {*values, NULL, twister_count(from.ordering), spent,
                     (spent + values->count) / words};
    VXR_TRY(bring(job, engine, from, &draw.twisters));
    if (VXR_ON_GPU(job))
        VXR_TRY(draw_on_gpu(job, engine, &draw, sharing));
    else
        draw_on_cpu(job, &draw);
    engine->place.position += draw.rounds * words;
    return VXR_OK;
}

vxr_status vxr_engine_hand_over(vxr_job *job, vxr_engine *engine, vxr_place place, vxr_engine *copy)
{
    vxr_twister *twisters;
    VXR_TRY(bring(job, engine, place, &twisters));
    void *target = vxr_job_buffer(job, "random", copy->twisters, VXR_WRITE).data;
    VXR_TRY(vxr_job_copy(job, twisters, target,
                         (size_t)twister_count(place.ordering) * sizeof *twisters));
    copy->seeded = true;
    copy->place = engine->place;
    return VXR_OK;
}
