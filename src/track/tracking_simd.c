#include "track/kernels.h"

enum {
    TASKS = 8
};

static int first_of_task(int task, int count)
{
    return count * task / TASKS;
}

static void sample_some(void *data, int task, int worker)
{
    (void)worker;
    const vxr_sampling work = *(const vxr_sampling *)data;
    for (int i = first_of_task(task, work.count); i < first_of_task(task + 1, work.count); i++)
        vxr_take_sample(&work, i);
}

static void sample(const vxr_job *job, const vxr_sampling *work)
{
    vxr_job_parallel(job, TASKS, sample_some, (void *)work);
}

typedef struct step {
    const vxr_problem *problem;
    const vxr_estimate *estimate;
    vxr_sums sums[TASKS];
} step;

static void add_some(void *data, int task, int worker)
{
    (void)worker;
    step *self = data;
    const int count = self->problem->count / vxr_step_thinning(self->estimate->rise);
    vxr_sums sums = {{0}};
    for (int i = first_of_task(task, count); i < first_of_task(task + 1, count); i++)
        vxr_add_sample(self->problem, self->estimate, i, &sums);
    self->sums[task] = sums;
}

static void solve(const vxr_job *job, const vxr_problem *problem)
{
    vxr_solution *solution = problem->solution;
    step next = {problem, &solution->estimate};
    for (solution->estimate = problem->start; solution->estimate.rise >= 0;) {
        vxr_job_parallel(job, TASKS, add_some, &next);
        solution->sums = next.sums[0];
        for (int task = 1; task < TASKS; task++)
            for (int i = 0; i < VXR_SUMS; i++)
                solution->sums.of[i] += next.sums[task].of[i];
        vxr_take_step(problem, &solution->sums, &solution->estimate);
    }
}

typedef int32_t moment_vector __attribute__((vector_size(sizeof(vxr_moments)), aligned(4)));

/* The two factors of each moment. */
typedef struct factors {
    moment_vector of[2];
} factors;

static inline factors factors_of(const int steps[3], const vxr_fall *fall)
{
    factors result;
    VXR_UNROLL
    for (int i = 0; i < VXR_MOMENTS; i++) {
        result.of[0][i] = vxr_factor(0, i, steps, fall);
        result.of[1][i] = vxr_factor(1, i, steps, fall);
    }
    return result;
}

/* Adds an item to those of the given corners whose nodes have their slots, and returns the others
 * that it has weight for. */
static inline unsigned add_item(const vxr_lesson *lesson, int item, unsigned corners, bool claims)
{
    const vxr_model *model = &lesson->model;
    vxr_fall fall;
    if (!vxr_fall_of(lesson, item, &fall))
        return 0;
    const factors lowest = factors_of(fall.steps, &fall);
    const factors none = factors_of((const int[3]){0}, &(const vxr_fall){0});
    unsigned waiting = 0;
    VXR_UNROLL
    for (int corner = 0; corner < 8; corner++) {
        vxr_address address;
        const int weight = vxr_share_of(lesson, &fall, corner, &address);
        if (!weight || !(corners >> corner & 1))
            continue;
        if (claims)
            vxr_claim_slot(lesson, address);
        if (model->planes[address.slot].tag != address.tag) {
            waiting |= 1u << corner;
            continue;
        }
        /* These are constants, once the loop is unrolled. */
        const int cell = VXR_STEPS_A_CELL;
        const int way[3] = {(corner & 1) * cell, (corner >> 1 & 1) * cell, (corner >> 2) * cell};
        const factors shift = factors_of(way, &(const vxr_fall){0});
        *(moment_vector *)&model->moments[address.slot] +=
            weight * (lowest.of[0] - (shift.of[0] - none.of[0])) *
            (lowest.of[1] - (shift.of[1] - none.of[1]));
    }
    return waiting;
}

static void fit_some(void *data, int task, int worker)
{
    (void)worker;
    const vxr_lesson *lesson = data;
    const int count = (int)*lesson->touched;
    for (int i = first_of_task(task, count); i < first_of_task(task + 1, count); i++)
        vxr_fit_slot(&lesson->model, lesson->touched[i + 1]);
}

static void learn(const vxr_job *job, const vxr_lesson *given)
{
    vxr_lesson lesson = *given; /* a copy that no store can alias */
    /* A node that has its slot keeps it, so only the new ones wait for the claims to be settled. */
    uint8_t waiting[2 * VXR_MOST_SAMPLES];
    const int items = vxr_lesson_items(lesson.count);
    for (int item = 0; item < items; item++)
        waiting[item] = (uint8_t)add_item(&lesson, item, 0xFF, true);
    for (uint32_t i = 1; i <= *lesson.touched; i++)
        vxr_settle_slot(&lesson.model, lesson.touched[i]);
    for (int item = 0; item < items; item++)
        if (waiting[item])
            add_item(&lesson, item, waiting[item], false);
    vxr_job_parallel(job, TASKS, fit_some, (void *)given);
}

const vxr_track_kernels VXR_SIMD(vxr_track_kernels_cpu) = {sample, solve, learn};
