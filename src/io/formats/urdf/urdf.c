/* From a URDF's elements to the lists that make a robot. Those check the tree and the shapes. */
#include <voxrig/io/urdf.h>

#include <math.h>
#include <string.h>

#include "elements.h"
#include "io/formats/files/files.h"
#include "meshes.h"

/* Its names belong to the elements. */
typedef struct draft {
    vxr_urdf_options options;
    int link_count, shape_count;
    size_t triangle_count;
    vxr_robot_link links[VXR_MAX_ROBOT_LINKS];
    vxr_pose link_origins[VXR_MAX_ROBOT_LINKS];
    vxr_robot_shape shapes[VXR_MAX_ROBOT_SHAPES];
    vxr_pose shape_origins[VXR_MAX_ROBOT_SHAPES];
    float *corners[VXR_MAX_ROBOT_SHAPES];
} draft;

static bool is(const char *word, const char *other)
{
    return strcmp(word, other) == 0;
}

static vxr_status require_child(const vxr_element *parent, const char *name,
                                const vxr_element **child)
{
    *child = vxr_element_child(parent, name);
    return *child ? VXR_OK : vxr_element_fail(parent, "<%s> has no <%s>", parent->name, name);
}

static vxr_status require_numbers(const vxr_element *element, const char *name, double *values,
                                  int count)
{
    VXR_TRY(vxr_element_word(element, name, &(const char *){NULL}));
    return vxr_element_numbers(element, name, values, count);
}

/* Roll, pitch and yaw are about the parent's x, y and z, in that order. */
static vxr_status read_origin(const vxr_element *parent, vxr_pose *pose)
{
    const vxr_element *origin = vxr_element_child(parent, "origin");
    double xyz[3] = {0}, rpy[3] = {0}, quaternion[4] = {0};
    VXR_TRY(vxr_element_numbers(origin, "xyz", xyz, 3));
    if (vxr_element_attribute(origin, "quat_xyzw")) {
        VXR_TRY(vxr_element_numbers(origin, "quat_xyzw", quaternion, 4));
        return vxr_element_blame(origin, vxr_pose_from_quaternion(pose, xyz, quaternion));
    }
    VXR_TRY(vxr_element_numbers(origin, "rpy", rpy, 3));
    const double cr = cos(rpy[0]), sr = sin(rpy[0]), cp = cos(rpy[1]), sp = sin(rpy[1]),
                 cy = cos(rpy[2]), sy = sin(rpy[2]);
    *pose = (vxr_pose){{{cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, xyz[0]},
                        {sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, xyz[1]},
                        {-sp, cp * sr, cp * cr, xyz[2]}}};
    return VXR_OK;
}

/* Links */

static vxr_status add_shape(draft *robot, const vxr_element *source, vxr_robot_shape shape,
                            vxr_pose origin)
{
    if (robot->shape_count == VXR_MAX_ROBOT_SHAPES)
        return vxr_element_blame(source, vxr_fail(VXR_ERROR_LIMIT, "a robot has at most %d shapes",
                                                  VXR_MAX_ROBOT_SHAPES));
    robot->shape_origins[robot->shape_count] = origin;
    shape.origin = &robot->shape_origins[robot->shape_count];
    robot->shapes[robot->shape_count++] = shape;
    return VXR_OK;
}

/* Fills the last shape. */
static vxr_status read_mesh(draft *robot, const vxr_element *mesh)
{
    const char *name;
    double scale[3] = {1, 1, 1};
    VXR_TRY(vxr_element_word(mesh, "filename", &name));
    VXR_TRY(vxr_element_numbers(mesh, "scale", scale, 3));
    vxr_robot_shape *shape = &robot->shapes[robot->shape_count - 1];
    float **corners = &robot->corners[robot->shape_count - 1];
    char *path = NULL;
    vxr_status status = vxr_find_mesh(name, mesh->file, robot->options.packages, &path);
    if (!status)
        status = vxr_read_triangles(path, scale, corners, &shape->triangle_count);
    vxr_free(path);
    shape->corners = *corners;
    if (!status && (robot->triangle_count += shape->triangle_count) > VXR_MAX_ROBOT_TRIANGLES)
        status =
            vxr_fail(VXR_ERROR_LIMIT, "a robot has at most %d triangles", VXR_MAX_ROBOT_TRIANGLES);
    return vxr_element_blame(mesh, vxr_blame(shape->link, status));
}

/* A capsule is a cylinder with a sphere at each end. */
static vxr_status read_round(draft *robot, const vxr_element *solid, vxr_robot_shape shape,
                             vxr_pose origin)
{
    VXR_TRY(require_numbers(solid, "radius", &shape.radius, 1));
    shape.kind = VXR_ROBOT_SPHERE;
    if (is(solid->name, "sphere"))
        return add_shape(robot, solid, shape, origin);
    VXR_TRY(require_numbers(solid, "length", &shape.length, 1));
    for (int end = -1; end <= 1 && is(solid->name, "capsule"); end += 2) {
        vxr_pose along = vxr_pose_identity();
        along.matrix[2][3] = end * shape.length / 2;
        VXR_TRY(add_shape(robot, solid, shape, vxr_pose_compose(&origin, &along)));
    }
    shape.kind = VXR_ROBOT_CYLINDER;
    return add_shape(robot, solid, shape, origin);
}

static vxr_status read_collision(draft *robot, const char *link, const vxr_element *collision)
{
    const vxr_element *geometry;
    vxr_pose origin;
    VXR_TRY(read_origin(collision, &origin));
    VXR_TRY(require_child(collision, "geometry", &geometry));
    const vxr_element *solid = geometry->first;
    if (!solid || solid->next || vxr_element_next(geometry))
        return vxr_element_fail(geometry, "a <collision> has one <geometry>, with one shape");
    if (is(solid->name, "sphere") || is(solid->name, "cylinder") || is(solid->name, "capsule"))
        return read_round(robot, solid, (vxr_robot_shape){link}, origin);
    if (is(solid->name, "box")) {
        vxr_robot_shape box = {link, VXR_ROBOT_BOX};
        VXR_TRY(require_numbers(solid, "size", box.size, 3));
        return add_shape(robot, solid, box, origin);
    }
    if (!is(solid->name, "mesh"))
        return vxr_element_fail(solid, "<%.80s> is no sphere, box, cylinder, capsule or mesh",
                                solid->name);
    VXR_TRY(add_shape(robot, solid, (vxr_robot_shape){link, VXR_ROBOT_MESH}, origin));
    return read_mesh(robot, solid);
}

static vxr_status read_link(draft *robot, const vxr_element *link)
{
    if (robot->link_count == VXR_MAX_ROBOT_LINKS)
        return vxr_element_blame(
            link, vxr_fail(VXR_ERROR_LIMIT, "a robot has at most %d links", VXR_MAX_ROBOT_LINKS));
    const char *name;
    VXR_TRY(vxr_element_word(link, "name", &name));
    robot->links[robot->link_count++].name = name;
    const vxr_element *collision = vxr_element_child(link, "collision");
    if (!collision && vxr_element_child(link, "visual"))
        vxr_warn(robot->options.listener,
                 "%s, line %d: link %s has a <visual> but no <collision>, so it will be mapped as "
                 "an obstacle",
                 link->file, link->line, name);
    for (; collision; collision = vxr_element_next(collision))
        VXR_TRY(read_collision(robot, name, collision));
    return VXR_OK;
}

/* Joints */

static vxr_status read_kind(const vxr_element *joint, vxr_joint_kind *kind)
{
    static const struct {
        const char *type;
        vxr_joint_kind kind;
    } known[] = {{"fixed", VXR_JOINT_FIXED},           {"revolute", VXR_JOINT_REVOLUTE},
                 {"continuous", VXR_JOINT_CONTINUOUS}, {"prismatic", VXR_JOINT_PRISMATIC},
                 {"floating", VXR_JOINT_FLOATING},     {"planar", VXR_JOINT_FLOATING}};
    const char *type;
    VXR_TRY(vxr_element_word(joint, "type", &type));
    for (size_t i = 0; i < VXR_COUNT_OF(known); i++) {
        *kind = known[i].kind;
        if (is(type, known[i].type))
            return VXR_OK;
    }
    return vxr_element_fail(joint,
                            "a joint's type is \"%.80s\"; it must be fixed, revolute, continuous, "
                            "prismatic, floating or planar",
                            type);
}

/* `end` is "parent" or "child". */
static vxr_status find_end(const draft *robot, const vxr_element *joint, const char *end, int *link)
{
    const vxr_element *element;
    const char *name;
    VXR_TRY(require_child(joint, end, &element));
    VXR_TRY(vxr_element_word(element, "link", &name));
    for (*link = 0; *link < robot->link_count; ++*link)
        if (is(robot->links[*link].name, name))
            return VXR_OK;
    return vxr_element_fail(element, "the %s of joint %.200s is \"%.200s\", which is no link", end,
                            vxr_element_attribute(joint, "name"), name);
}

static vxr_status read_joint(draft *robot, const vxr_element *joint)
{
    const char *name;
    int parent, child;
    VXR_TRY(vxr_element_word(joint, "name", &name));
    VXR_TRY(find_end(robot, joint, "parent", &parent));
    VXR_TRY(find_end(robot, joint, "child", &child));
    vxr_robot_link *link = &robot->links[child];
    if (link->joint)
        return vxr_element_fail(joint, "link %.200s is the child of both %.200s and %.200s",
                                link->name, link->joint, name);
    *link = (vxr_robot_link){link->name,
                             robot->links[parent].name,
                             name,
                             .origin = &robot->link_origins[child],
                             .axis = {1, 0, 0},
                             .multiplier = 1};
    VXR_TRY(read_kind(joint, &link->kind));
    VXR_TRY(read_origin(joint, &robot->link_origins[child]));
    VXR_TRY(vxr_element_numbers(vxr_element_child(joint, "axis"), "xyz", link->axis, 3));
    const vxr_element *mimic = vxr_element_child(joint, "mimic");
    if (!mimic)
        return VXR_OK;
    VXR_TRY(vxr_element_word(mimic, "joint", &link->mimics));
    VXR_TRY(vxr_element_numbers(mimic, "multiplier", &link->multiplier, 1));
    return vxr_element_numbers(mimic, "offset", &link->offset, 1);
}

/* The file */

/* A macro that was passed over would leave out a part of the robot. */
static vxr_status refuse_xacro(const vxr_element *element)
{
    for (; element; element = element->next) {
        if (strncmp(element->name, "xacro:", strlen("xacro:")) == 0)
            return vxr_element_fail(element, "<%.80s> is a macro; run the file through xacro first",
                                    element->name);
        VXR_TRY(refuse_xacro(element->first));
    }
    return VXR_OK;
}

static vxr_status read_robot(draft *robot, const vxr_element *root, vxr_robot **made)
{
    if (!is(root->name, "robot"))
        return vxr_element_fail(root, "this is no URDF: it starts with <%.80s>, not <robot>",
                                root->name);
    VXR_TRY(refuse_xacro(root));
    for (const vxr_element *at = vxr_element_child(root, "link"); at; at = vxr_element_next(at))
        VXR_TRY(read_link(robot, at));
    for (const vxr_element *at = vxr_element_child(root, "joint"); at; at = vxr_element_next(at))
        VXR_TRY(read_joint(robot, at));
    if (!robot->shape_count)
        return vxr_element_fail(root, "no <link> has a <collision>, so the robot has no body");
    const vxr_status status = vxr_robot_create(
        made, VXR_OPTIONS(vxr_robot_options, .links = robot->links, .link_count = robot->link_count,
                          .shapes = robot->shapes, .shape_count = robot->shape_count,
                          .padding = robot->options.padding));
    return vxr_blame(root->file, status == VXR_ERROR_ARGUMENT ? VXR_ERROR_FORMAT : status);
}

static vxr_status read_tree(const vxr_element *root, const vxr_urdf_options *options,
                            vxr_robot **made)
{
    draft *robot = vxr_alloc(1, sizeof *robot, "a URDF");
    if (!robot)
        return VXR_ERROR_MEMORY;
    vxr_status status = VXR_READ_OPTIONS(&robot->options, options);
    if (!status)
        status = read_robot(robot, root, made);
    for (int i = 0; i < robot->shape_count; i++)
        vxr_free(robot->corners[i]);
    vxr_free(robot);
    return status;
}

vxr_status vxr_urdf_decode(const char *name, const void *bytes, size_t size, vxr_robot **robot,
                           const vxr_urdf_options *options)
{
    VXR_REQUIRE_EMPTY(robot);
    VXR_REQUIRE(name);
    VXR_REQUIRE(bytes);
    if (size > VXR_MAX_URDF_BYTES)
        return vxr_fail(VXR_ERROR_LIMIT, "%s has %zu bytes, and the limit for a URDF is %d", name,
                        size, VXR_MAX_URDF_BYTES);
    vxr_text text = {0};
    vxr_element *root = NULL;
    vxr_status status = vxr_text_decode(&text, name, bytes, size);
    if (!status)
        status = vxr_elements_parse(&root, &text);
    if (!status)
        status = read_tree(root, options, robot);
    vxr_elements_destroy(&root);
    vxr_text_destroy(&text);
    return status;
}

vxr_status vxr_urdf_read(const char *path, vxr_robot **robot, const vxr_urdf_options *options)
{
    VXR_REQUIRE_EMPTY(robot);
    VXR_REQUIRE(path);
    vxr_bytes bytes = {0};
    VXR_TRY(vxr_file_read(path, VXR_MAX_URDF_BYTES, "a URDF", &bytes));
    const vxr_status status =
        vxr_urdf_decode(vxr_input_name(path), bytes.data, bytes.size, robot, options);
    vxr_free(bytes.data);
    return status;
}
