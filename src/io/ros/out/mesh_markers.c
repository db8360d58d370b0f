/* The mesh as a marker for each block, which a viewer replaces or deletes by its id. */
#include "io/ros/key_table.h"
#include "output.h"

typedef struct shown_mesh {
    vxr_mesh_watch *watch;
    vxr_key_table ids; /* by a block's place */
    bool differs_from_whole;
} shown_mesh;

static void finish(vxr_ros_output *output)
{
    shown_mesh *self = output->state;
    vxr_mesh_watch_destroy(&self->watch);
    vxr_key_table_destroy(&self->ids);
}

static vxr_status start(vxr_stream *stream, vxr_ros_output *output)
{
    (void)stream;
    finish(output);
    return vxr_mesh_watch_create(&((shown_mesh *)output->state)->watch, output->map, &output->mesh);
}

static bool has_colour(const vxr_mesh *mesh)
{
    for (size_t i = 0; i < mesh->vertex_count; i++)
        if (mesh->colours[i][3])
            return true;
    return false;
}

static void put_piece(vxr_cdr *cdr, const vxr_mesh *mesh, int id)
{
    const uint32_t corners = 3 * (uint32_t)mesh->triangle_count;
    vxr_cdr_marker_begin(cdr, &(vxr_marker){"mesh",
                                            id,
                                            VXR_MARKER_TRIANGLE_LIST,
                                            corners ? VXR_MARKER_ADD : VXR_MARKER_DELETE,
                                            {mesh->origin[0], mesh->origin[1], mesh->origin[2]},
                                            .scale = {1, 1, 1},
                                            .colour = {0.8F, 0.8F, 0.8F, 1}});
    VXR_CDR(cdr, uint32_t, corners);
    for (uint32_t i = 0; i < corners; i++) {
        const float *at = mesh->positions[mesh->triangles[i / 3][i % 3]];
        VXR_CDR(cdr, double, at[0], at[1], at[2]);
    }
    const uint32_t colours = has_colour(mesh) ? corners : 0;
    VXR_CDR(cdr, uint32_t, colours);
    for (uint32_t i = 0; i < colours; i++)
        vxr_cdr_colour(cdr, mesh->colours[mesh->triangles[i / 3][i % 3]]);
    vxr_cdr_marker_end(cdr);
}

static vxr_status put_pieces(vxr_cdr *cdr, shown_mesh *self, vxr_mesh_changes changes,
                             bool is_whole)
{
    vxr_cdr_markers(cdr, changes.count + is_whole);
    cdr->packet->is_update = self->differs_from_whole = !is_whole;
    if (is_whole)
        vxr_cdr_fresh_start(cdr);
    for (size_t i = 0; i < changes.count; i++) {
        const vxr_voxel place = changes.pieces[i].place;
        const vxr_keyed *id =
            vxr_key_table_add(&self->ids, VXR_KEY(place.x, place.y, place.z), sizeof *id);
        if (!id)
            return VXR_ERROR_MEMORY;
        put_piece(cdr, &changes.pieces[i].mesh, id->number);
    }
    return VXR_OK;
}

static vxr_status write_mesh(vxr_ros_output *output, const vxr_turn *turn)
{
    shown_mesh *self = output->state;
    vxr_mesh_changes changes = {0};
    if (turn->want != VXR_ROS_WHOLE)
        VXR_TRY(vxr_mesh_watch_update(turn->stream, self->watch, &changes));
    if (turn->want == VXR_ROS_CHANGES)
        return changes.count ? put_pieces(turn->cdr, self, changes, false) : VXR_OK;
    if (turn->want == VXR_ROS_WHOLE_IF_CHANGED && !changes.count && !self->differs_from_whole)
        return VXR_OK;
    VXR_TRY(start(turn->stream, output));
    VXR_TRY(vxr_mesh_watch_update(turn->stream, self->watch, &changes));
    return put_pieces(turn->cdr, self, changes, true);
}

const vxr_writer_kind vxr_mesh_marker_writer = {
    .state_bytes = sizeof(shown_mesh),
    .tells_changes = true,
    .start = start,
    .finish = finish,
    .write = write_mesh,
};
