#include "grid/update.cuh"
#include "toy_layer.h"

TOY_PASSES(VXR_DEFINE_PASS)

struct toy_updater {
    static constexpr int team = VXR_TEAM;

    template <int MOST>
    __device__ void update(const vxr_updating &updating, const vxr_page_update &update) const
    {
        toy_update(&updating, &update, NULL);
    }
};

void toy_update_cuda(const vxr_job *job, const vxr_updating *updating)
{
    vxr_update_pages_cuda(job, updating, toy_updater{});
}
