/* Assimp reads the meshes. It is opened when the first one is needed, since linking it would add
 * milliseconds to the start of every program, with a robot or without. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <voxrig/io/urdf.h>

#include "io/formats/files/files.h"
#include "meshes.h"

#define ASSIMP_CALLS(X)                                                                            \
    X(aiCreatePropertyStore)                                                                       \
    X(aiSetImportPropertyInteger)                                                                  \
    X(aiReleasePropertyStore)                                                                      \
    X(aiImportFileFromMemoryWithProperties)                                                        \
    X(aiGetErrorString)                                                                            \
    X(aiReleaseImport)

/* The lock also covers Assimp's last error, of which the process has one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool is_open;
#define DECLARE(name) __typeof__(name) *name;
    ASSIMP_CALLS(DECLARE)
} assimp;

static bool find_call(void *library, const char *name, void *call)
{
    void *address = dlsym(library, name);
    memcpy(call, &address, sizeof address);
    return address;
}

static vxr_status open_assimp(void)
{
    if (assimp.is_open)
        return VXR_OK;
    void *library = dlopen(VXR_ASSIMP_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
#define FIND(name) &&find_call(library, #name, &assimp.name)
    assimp.is_open = library ASSIMP_CALLS(FIND);
    if (assimp.is_open)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_IO, "meshes are read by the Assimp library; install it (%s)",
                    dlerror());
}

static vxr_status take_triangles(const struct aiScene *scene, const double scale[3],
                                 float **corners, size_t *count)
{
    size_t faces = 0;
    for (unsigned i = 0; i < scene->mNumMeshes; i++)
        faces += scene->mMeshes[i]->mNumFaces;
    if (faces > VXR_MAX_ROBOT_TRIANGLES)
        return vxr_fail(VXR_ERROR_LIMIT, "it has %zu faces, and the limit is %d", faces,
                        VXR_MAX_ROBOT_TRIANGLES);
    float *next = *corners = vxr_alloc(faces + 1, 9 * sizeof(float), "a mesh");
    if (!next)
        return VXR_ERROR_MEMORY;
    for (unsigned i = 0; i < scene->mNumMeshes; i++) {
        const struct aiMesh *mesh = scene->mMeshes[i];
        for (const struct aiFace *face = mesh->mFaces; face < mesh->mFaces + mesh->mNumFaces;
             face++) {
            for (int k = 0; k < 3 && face->mNumIndices == 3; k++) {
                const struct aiVector3D corner = mesh->mVertices[face->mIndices[k]];
                *next++ = (float)(corner.x * scale[0]);
                *next++ = (float)(corner.y * scale[1]);
                *next++ = (float)(corner.z * scale[2]);
            }
        }
    }
    *count = (size_t)(next - *corners) / 9;
    return *count ? VXR_OK : vxr_fail(VXR_ERROR_FORMAT, "it has no triangles");
}

static vxr_status decode(const vxr_bytes *bytes, const char *format, const double scale[3],
                         float **corners, size_t *count)
{
    if (!bytes->size)
        return vxr_fail(VXR_ERROR_FORMAT, "the file is empty");
    VXR_TRY(open_assimp());
    /* As in ROS, a COLLADA file's unit counts and its up axis does not. */
    struct aiPropertyStore *settings = assimp.aiCreatePropertyStore();
    assimp.aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
    assimp.aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    const struct aiScene *scene = assimp.aiImportFileFromMemoryWithProperties(
        (const char *)bytes->data, (unsigned)bytes->size,
        aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_PreTransformVertices,
        format, settings);
    assimp.aiReleasePropertyStore(settings);
    if (!scene)
        return vxr_fail(VXR_ERROR_FORMAT, "it cannot be read as .%s: %.300s", format,
                        assimp.aiGetErrorString());
    const vxr_status status = take_triangles(scene, scale, corners, count);
    assimp.aiReleaseImport(scene);
    return status;
}

vxr_status vxr_read_triangles(const char *path, const double scale[3], float **corners,
                              size_t *count)
{
    static const char *const extensions[] = {".stl", ".dae", ".obj", ".ply", ".glb", NULL};
    const char *const *extension = extensions;
    while (*extension && !vxr_path_has_extension(path, *extension))
        extension++;
    if (!*extension)
        return vxr_fail(VXR_ERROR_FORMAT, "%s: a mesh must be .stl, .dae, .obj, .ply or .glb",
                        path);
    vxr_bytes bytes = {0};
    VXR_TRY(vxr_file_read(path, VXR_MAX_URDF_MESH_BYTES, "a mesh file", &bytes));
    pthread_mutex_lock(&lock);
    const vxr_status status = decode(&bytes, *extension + 1, scale, corners, count);
    pthread_mutex_unlock(&lock);
    vxr_free(bytes.data);
    return vxr_blame(path, status);
}
