#include "topics.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

struct publisher {
    publisher *next;
    node *node;
    const char *name, *topic; /* as the part calls it, and in full after remapping */
    const char *type;
    const rosidl_message_type_support_t *support;
    rcl_publisher_options_t options;
    rcl_publisher_t rcl;
};

vxr_status load_type(const char *type, const rosidl_message_type_support_t **support)
{
    char package[128], name[128], library[256], symbol[512], more;
    if (sscanf(type, "%127[a-z0-9_]/msg/%127[A-Za-z0-9]%c", package, name, &more) != 2)
        return vxr_fail(VXR_ERROR_ARGUMENT, "\"%s\" is not the name of a message type", type);
    snprintf(library, sizeof library, "lib%s__rosidl_typesupport_c.so", package);
    snprintf(symbol, sizeof symbol,
             "rosidl_typesupport_c__get_message_type_support_handle__%s__msg__%s", package, name);

    /* It stays loaded, since the middleware keeps pointers into it. */
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NODELETE);
    const rosidl_message_type_support_t *(*get)(void) = handle ? dlsym(handle, symbol) : NULL;
    const vxr_status status =
        get ? VXR_OK
            : vxr_fail(VXR_ERROR_IO, "%s needs the package %s; install it and source its setup: %s",
                       type, package, dlerror());
    if (get)
        *support = get();
    if (handle)
        dlclose(handle);
    return status;
}

rmw_qos_profile_t qos_reliable(size_t depth)
{
    rmw_qos_profile_t qos = rmw_qos_profile_default;
    qos.depth = depth;
    return qos;
}

rmw_qos_profile_t qos_best_effort(size_t depth)
{
    rmw_qos_profile_t qos = qos_reliable(depth);
    qos.reliability = RMW_QOS_POLICY_RELIABILITY_BEST_EFFORT;
    return qos;
}

rmw_qos_profile_t qos_latched(size_t depth)
{
    rmw_qos_profile_t qos = qos_reliable(depth);
    qos.durability = RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL;
    return qos;
}

static vxr_status advertise(publisher *self)
{
    self->rcl = rcl_get_zero_initialized_publisher();
    pthread_mutex_lock(&self->node->lock);
    const rcl_ret_t result =
        rcl_publisher_init(&self->rcl, &self->node->rcl, self->support, self->name, &self->options);
    pthread_mutex_unlock(&self->node->lock);
    return rcl_checked(result, "publish %s", self->name);
}

vxr_status publisher_create(publisher **out, node *node, const char *topic, const char *type,
                            rmw_qos_profile_t qos)
{
    publisher *self = node_alloc(1, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    *self = (publisher){node->publishers, node,
                        node_keep(topic), topic,
                        node_keep(type),  .options = rcl_publisher_get_default_options()};
    if (!self->name || !self->type)
        return VXR_ERROR_MEMORY;
    self->options.qos = qos;
    VXR_TRY(node_resolve(node, &self->topic));
    VXR_TRY(load_type(type, &self->support));
    VXR_TRY(advertise(self));
    *out = node->publishers = self;
    return VXR_OK;
}

vxr_status publisher_renew(publisher *self)
{
    pthread_mutex_lock(&self->node->lock);
    rcl_cleaned(rcl_publisher_fini(&self->rcl, &self->node->rcl));
    pthread_mutex_unlock(&self->node->lock);
    return advertise(self);
}

void publishers_destroy(node *node)
{
    for (; node->publishers; node->publishers = node->publishers->next)
        rcl_cleaned(rcl_publisher_fini(&node->publishers->rcl, &node->rcl));
}

const char *publisher_topic(const publisher *self)
{
    return self->topic;
}

size_t publisher_listeners(const publisher *self)
{
    size_t count = 0;
    const rcl_ret_t result = rcl_publisher_get_subscription_count(&self->rcl, &count);
    return rcl_checked(result, "count listeners") ? 0 : count;
}

vxr_status publish_bytes(const publisher *self, const void *cdr, size_t size)
{
    const rcl_serialized_message_t message = {(uint8_t *)cdr, size, size,
                                              rcl_get_default_allocator()};
    return rcl_checked(rcl_publish_serialized_message(&self->rcl, &message, NULL), "publish on %s",
                       self->topic);
}

vxr_status publish_message(const publisher *self, const void *message)
{
    return rcl_checked(rcl_publish(&self->rcl, message, NULL), "publish on %s", self->topic);
}

bool node_publishes(const node *node, const char *topic)
{
    for (const publisher *own = node->publishers; own; own = own->next)
        if (strcmp(own->topic, topic) == 0)
            return true;
    return false;
}
