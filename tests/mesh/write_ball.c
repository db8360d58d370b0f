/* For test_mesh_peers.py: write_ball FIRST_BLOCK UP FILE... writes the mesh of one ball. */
#include <stdio.h>
#include <stdlib.h>

#include <voxrig/io/mesh_file.h>

#include "shapes.h"

int main(int argc, char **argv)
{
    if (argc < 4)
        return EXIT_FAILURE;
    const int32_t first = (int32_t)strtol(argv[1], NULL, 10);
    const vxr_up up = (vxr_up)strtol(argv[2], NULL, 10);
    vxr_snapshot *ball = shape_snapshot(0.02, (vxr_voxel){first, 2 * first, -3 * first}, 4,
                                        shape_ball_field, &(shape_ball){{15, 16, 17}, 10});
    vxr_mesh *mesh = NULL;
    vxr_status status = vxr_snapshot_mesh(ball, &mesh, NULL);
    for (int i = 3; i < argc && status == VXR_OK; i++)
        status = vxr_mesh_file_write(argv[i], mesh, VXR_OPTIONS(vxr_mesh_write_options, .up = up));
    if (status != VXR_OK)
        fprintf(stderr, "%s\n", vxr_message());
    vxr_mesh_destroy(&mesh);
    vxr_snapshot_destroy(&ball);
    return status == VXR_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
