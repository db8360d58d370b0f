/* Binary glTF 2.0: a header, a chunk of JSON, and a chunk that holds the arrays one after another.
 * The mesh's one node carries its origin, and the turn that makes +y up. */
#include "writers.h"

#include <math.h>
#include <stdlib.h>

#include <jansson.h>

enum {
    GLTF_UNSIGNED_INT = 5125,
    GLTF_FLOAT = 5126,
    GLTF_VERTEX_TARGET = 34962,
    GLTF_INDEX_TARGET = 34963,
    HEADER_BYTES = 12,
    CHUNK_HEADER_BYTES = 8,
    ELEMENT_BYTES = 12, /* of a position, a normal, a colour and a triangle alike */
};

/* The arrays, in the order of the chunk. Each has the accessor and the view of this number. */
enum {
    TRIANGLES,
    POSITIONS,
    NORMALS,
    COLOURS,
};

static int array_count(const vxr_mesh_target *target)
{
    return target->is_coloured ? COLOURS + 1 : COLOURS;
}

static size_t array_start(const vxr_mesh *mesh, int array)
{
    return array ? ELEMENT_BYTES * (mesh->triangle_count + (array - 1) * mesh->vertex_count) : 0;
}

/* jansson's calls pass a failure on as NULL, so only the whole description needs checking. */

static json_t *describe_view(const vxr_mesh *mesh, int array)
{
    const size_t start = array_start(mesh, array);
    return json_pack("{si sI sI si}", "buffer", 0, "byteOffset", (json_int_t)start, "byteLength",
                     (json_int_t)(array_start(mesh, array + 1) - start), "target",
                     array == TRIANGLES ? GLTF_INDEX_TARGET : GLTF_VERTEX_TARGET);
}

static json_t *describe_accessor(const vxr_mesh_target *target, int array)
{
    const vxr_mesh *mesh = target->mesh;
    if (array == TRIANGLES)
        return json_pack("{si si sI ss}", "bufferView", array, "componentType", GLTF_UNSIGNED_INT,
                         "count", (json_int_t)mesh->triangle_count * 3, "type", "SCALAR");
    const json_int_t count = (json_int_t)mesh->vertex_count;
    if (array != POSITIONS)
        return json_pack("{si si sI ss}", "bufferView", array, "componentType", GLTF_FLOAT, "count",
                         count, "type", "VEC3");
    const float *low = target->low, *high = target->high;
    return json_pack("{si si sI ss s[fff] s[fff]}", "bufferView", array, "componentType",
                     GLTF_FLOAT, "count", count, "type", "VEC3", "min", low[0], low[1], low[2],
                     "max", high[0], high[1], high[2]);
}

static json_t *describe_node(const vxr_mesh_target *target)
{
    const double half = M_SQRT1_2;
    /* A quaternion, and then which of the map's axes each of glTF's is, from 1 and with a sign. */
    const struct turn {
        double x, y, z, w;
        int axes[3];
    } turns[] = {
        [VXR_UP_AUTO] = {0, 0, 0, 1, {1, 2, 3}},
        [VXR_UP_X] = {0, 0, half, half, {-2, 1, 3}},
        [VXR_UP_Y] = {0, 0, 0, 1, {1, 2, 3}},
        [VXR_UP_Z] = {-half, 0, 0, half, {1, 3, -2}},
        [VXR_UP_MINUS_X] = {0, 0, -half, half, {2, -1, 3}},
        [VXR_UP_MINUS_Y] = {1, 0, 0, 0, {1, -2, -3}},
        [VXR_UP_MINUS_Z] = {half, 0, 0, half, {1, -3, 2}},
    };
    const struct turn *turn = &turns[target->options.up];
    double place[3];
    for (int i = 0; i < 3; i++)
        place[i] = target->mesh->origin[abs(turn->axes[i]) - 1] * (turn->axes[i] < 0 ? -1 : 1);
    return json_pack("{si s[ffff] s[fff]}", "mesh", 0, "rotation", turn->x, turn->y, turn->z,
                     turn->w, "translation", place[0], place[1], place[2]);
}

static json_t *describe(const vxr_mesh_target *target)
{
    const vxr_mesh *mesh = target->mesh;
    json_t *views = json_array(), *accessors = json_array();
    json_t *attributes = json_pack("{si si}", "POSITION", POSITIONS, "NORMAL", NORMALS);
    int failed = 0;
    for (int array = 0; array < array_count(target); array++) {
        failed |= json_array_append_new(views, describe_view(mesh, array));
        failed |= json_array_append_new(accessors, describe_accessor(target, array));
    }
    if (target->is_coloured)
        failed |= json_object_set_new(attributes, "COLOR_0", json_integer(COLOURS));
    /* glTF's default material is a metal, which viewers draw nearly black. */
    json_t *root = json_pack(
        "{s{ss ss} si s[{s[i]}] s[o] s[{s[{so si si}]}] s[{s{sf}}] so so s[{sI}]}", "asset",
        "version", "2.0", "generator", "voxrig", "scene", 0, "scenes", "nodes", 0, "nodes",
        describe_node(target), "meshes", "primitives", "attributes", attributes, "indices",
        TRIANGLES, "material", 0, "materials", "pbrMetallicRoughness", "metallicFactor", 0.0,
        "accessors", accessors, "bufferViews", views, "buffers", "byteLength",
        (json_int_t)array_start(mesh, array_count(target)));
    if (failed)
        json_decref(root);
    return failed ? NULL : root;
}

/* glTF's vertex colours are linear light. */
static void write_colours(const vxr_mesh_target *target)
{
    float linear[256];
    for (int level = 0; level < 256; level++) {
        const double coded = level / 255.0;
        linear[level] =
            (float)(coded <= 0.04045 ? coded / 12.92 : pow((coded + 0.055) / 1.055, 2.4));
    }
    for (size_t i = 0; i < target->mesh->vertex_count; i++) {
        const uint8_t *coded = target->mesh->colours[i];
        const float colour[3] = {linear[coded[0]], linear[coded[1]], linear[coded[2]]};
        vxr_mesh_put(target, colour, sizeof colour);
    }
}

static void write_chunk_header(const vxr_mesh_target *target, size_t bytes, const char type[4])
{
    const uint32_t length = (uint32_t)bytes;
    vxr_mesh_put(target, &length, sizeof length);
    vxr_mesh_put(target, type, 4);
}

static vxr_status write_chunks(const vxr_mesh_target *target, const char *json)
{
    const vxr_mesh *mesh = target->mesh;
    const size_t json_bytes = VXR_ROUND_UP(strlen(json), 4);
    const size_t array_bytes = array_start(mesh, array_count(target));
    const size_t total = HEADER_BYTES + 2 * CHUNK_HEADER_BYTES + json_bytes + array_bytes;
    if (total > UINT32_MAX)
        return vxr_fail(VXR_ERROR_LIMIT, "%s would take %s, and a .glb ends at 4 GiB; write .ply",
                        target->path, vxr_bytes_text(total).text);
    const uint32_t version_and_length[2] = {2, (uint32_t)total};
    vxr_mesh_put(target, "glTF", 4);
    vxr_mesh_put(target, version_and_length, sizeof version_and_length);
    write_chunk_header(target, json_bytes, "JSON");
    fprintf(target->file, "%-*s", (int)json_bytes, json);
    write_chunk_header(target, array_bytes, "BIN");
    vxr_mesh_put(target, mesh->triangles, mesh->triangle_count * ELEMENT_BYTES);
    vxr_mesh_put(target, mesh->positions, mesh->vertex_count * ELEMENT_BYTES);
    vxr_mesh_put(target, mesh->normals, mesh->vertex_count * ELEMENT_BYTES);
    if (target->is_coloured)
        write_colours(target);
    return VXR_OK;
}

vxr_status vxr_glb_write(const vxr_mesh_target *target)
{
    json_t *description = describe(target);
    char *json = json_dumps(description, JSON_COMPACT);
    json_decref(description);
    if (!json)
        return vxr_fail(VXR_ERROR_MEMORY, "out of host memory for %s", target->path);
    const vxr_status status = write_chunks(target, json);
    free(json);
    return status;
}
