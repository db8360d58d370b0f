#include "sim/noise.h"

#include <string.h>

vxr_status vxr_noise_begin(vxr_noise *noise, const vxr_sim *sim, uint64_t sensor, double time)
{
    time += 0.0; /* never -0 */
    uint64_t time_bits;
    memcpy(&time_bits, &time, sizeof time_bits);
    const uint64_t seed = vxr_sim_stir(vxr_sim_stir(vxr_sim_stir(0, sim->seed), sensor), time_bits);
    /* This ordering has fewer twisters, which are quicker to seed. */
    return vxr_random_create(&noise->random, sim->device, seed,
                             VXR_OPTIONS(vxr_random_options, .ordering = VXR_ORDERING_LEGACY));
}

static const void *draw(vxr_job *job, vxr_random *random, vxr_buffer *drawn, size_t count,
                        vxr_distribution distribution)
{
    if (job->status == VXR_OK)
        job->status = vxr_buffer_create(drawn, job->device, uint32_t, count, NULL);
    if (job->status == VXR_OK)
        job->status = vxr_random_fill(job->stream, random, *drawn,
                                      VXR_OPTIONS(vxr_draw_options, .distribution = distribution));
    return vxr_job_buffer(job, "noise", *drawn, VXR_READ).data;
}

const float *vxr_noise_normals(vxr_job *job, vxr_noise *noise, size_t count)
{
    return draw(job, noise->random, &noise->normals, count, VXR_DISTRIBUTION_NORMAL);
}

const uint32_t *vxr_noise_events(vxr_job *job, vxr_noise *noise, size_t count)
{
    return draw(job, noise->random, &noise->events, count, VXR_DISTRIBUTION_BITS);
}

void vxr_noise_end(vxr_noise *noise)
{
    vxr_buffer_release(&noise->normals);
    vxr_buffer_release(&noise->events);
    vxr_random_destroy(&noise->random);
}
