#include "loop.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rcl/error_handling.h>
#include <rmw/rmw.h>
#include <voxrig/stream.h>

#include "log.h"
#include "topics.h"

enum {
    BATCH = 2048 /* messages from one topic in a turn; more than any subscription keeps */
};

struct subscription {
    subscription *next;
    loop *loop;
    rcl_subscription_t rcl;
    const rosidl_message_type_support_t *type;
    message_handler *handle;
    void *data;
};

typedef struct service {
    struct service *next;
    rcl_service_t rcl;
    service_type type;
    service_handler *handle;
    void *request, *response;
} service;

struct loop {
    loop *next;
    node *node;
    const char *name;
    double period;
    vxr_status (*turn)(void *data);
    void *data;

    subscription *subscriptions;
    service *services;
    size_t subscription_count, service_count;
    rcl_guard_condition_t wake;
    rcl_wait_set_t waiting;
    rcl_serialized_message_t buffer;
    vxr_stream *stream;
    bool watches_graph, graph_has_changed;

    pthread_t thread;
    bool is_running;
    atomic_bool must_stop;
};

vxr_status loop_create(loop **out, node *node, const char *name, double period,
                       vxr_status (*turn)(void *data), void *data)
{
    loop *self = node_alloc(1, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    *self = (loop){node->loops,
                   node,
                   name,
                   period,
                   turn,
                   data,
                   .wake = rcl_get_zero_initialized_guard_condition(),
                   .waiting = rcl_get_zero_initialized_wait_set(),
                   .buffer.allocator = rcl_get_default_allocator()};
    *out = node->loops = self;
    VXR_TRY(rcl_checked(rcl_guard_condition_init(&self->wake, &node->context,
                                                 rcl_guard_condition_get_default_options()),
                        "make a loop"));
    VXR_TRY(rcl_checked(rcl_wait_set_init(&self->waiting, 0, 2, 0, 0, 0, 0, &node->context,
                                          rcl_get_default_allocator()),
                        "make a loop"));
    return vxr_stream_create(&self->stream, node->device);
}

vxr_stream *loop_stream(const loop *self)
{
    return self->stream;
}

void loop_wake(loop *self)
{
    log_failure(rcl_checked(rcl_trigger_guard_condition(&self->wake), "wake %s", self->name));
}

bool loop_graph_has_changed(loop *self)
{
    const bool has_changed = self->graph_has_changed || !self->watches_graph;
    self->watches_graph = true;
    self->graph_has_changed = false;
    return has_changed;
}

/* Subscriptions */

vxr_status loop_subscribe(subscription **out, loop *loop, const char *topic, const char *type,
                          rmw_qos_profile_t qos, message_handler *handle, void *data)
{
    const rosidl_message_type_support_t *support = NULL;
    VXR_TRY(load_type(type, &support));
    subscription *self = malloc(sizeof *self);
    if (!self)
        return out_of_memory();
    *self = (subscription){
        loop->subscriptions, loop, rcl_get_zero_initialized_subscription(), support, handle, data};

    rcl_subscription_options_t options = rcl_subscription_get_default_options();
    options.qos = qos;
    pthread_mutex_lock(&loop->node->lock);
    const rcl_ret_t result =
        rcl_subscription_init(&self->rcl, &loop->node->rcl, support, topic, &options);
    pthread_mutex_unlock(&loop->node->lock);
    if (result != RCL_RET_OK) {
        free(self);
        return rcl_checked(result, "subscribe to %s", topic);
    }
    *out = loop->subscriptions = self;
    loop->subscription_count++;
    return VXR_OK;
}

static void take_messages(subscription *self)
{
    rcl_serialized_message_t *buffer = &self->loop->buffer;
    for (int i = 0; i < BATCH; i++) {
        rmw_message_info_t info = rmw_get_zero_initialized_message_info();
        const rcl_ret_t result = rcl_take_serialized_message(&self->rcl, buffer, &info, NULL);
        if (result == RCL_RET_SUBSCRIPTION_TAKE_FAILED ||
            log_failure(rcl_checked(result, "take a message from %s",
                                    rcl_subscription_get_topic_name(&self->rcl))))
            return;
        const message taken = {buffer->buffer, buffer->buffer_length, &info, self->type};
        log_failure(self->handle(self->data, &taken));
    }
}

static void end_subscription(subscription *self)
{
    loop *loop = self->loop;
    subscription **link = &loop->subscriptions;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    loop->subscription_count--;

    pthread_mutex_lock(&loop->node->lock);
    rcl_cleaned(rcl_subscription_fini(&self->rcl, &loop->node->rcl));
    pthread_mutex_unlock(&loop->node->lock);
    free(self);
}

void loop_unsubscribe(subscription **self)
{
    if (!*self)
        return;
    take_messages(*self);
    end_subscription(*self);
    *self = NULL;
}

vxr_status message_decode(const message *message, void *decoded)
{
    const rcl_serialized_message_t bytes = {(uint8_t *)message->bytes, message->size, message->size,
                                            rcl_get_default_allocator()};
    return rcl_checked(rmw_deserialize(&bytes, message->type, decoded), "read a damaged message");
}

/* Services */

vxr_status loop_serve(loop *loop, const char *name, service_type type, service_handler *handle)
{
    service *self = node_alloc(1, sizeof *self);
    void *request = node_alloc(1, type.request_size), *response = node_alloc(1, type.response_size);
    if (!self || !request || !response)
        return VXR_ERROR_MEMORY;
    *self = (service){loop->services, rcl_get_zero_initialized_service(), type, handle, request,
                      response};
    const rcl_service_options_t options = rcl_service_get_default_options();
    VXR_TRY(
        rcl_checked(rcl_service_init(&self->rcl, &loop->node->rcl, type.support, name, &options),
                    "offer the service %s", name));
    loop->services = self;
    loop->service_count++;
    return VXR_OK;
}

/* A new caller's request can arrive before its address for answers is known. Fast DDS then waits
 * only 0.1 s, and the caller would wait for ever. */
static rcl_ret_t send_response(service *self, rmw_request_id_t *caller)
{
    const double deadline = steady_time() + 10;
    rcl_ret_t result;
    while ((result = rcl_send_response(&self->rcl, caller, self->response)) == RCL_RET_TIMEOUT &&
           steady_time() < deadline)
        rcl_reset_error();
    return result;
}

static vxr_status answer(service *self, void *data)
{
    const char *name = rcl_service_get_service_name(&self->rcl);
    rmw_request_id_t caller;
    const rcl_ret_t result = rcl_take_request(&self->rcl, &caller, self->request);
    if (result == RCL_RET_SERVICE_TAKE_FAILED)
        return VXR_OK;
    VXR_TRY(rcl_checked(result, "take a request to %s", name));
    log_failure(self->handle(data, self->request, self->response));
    return rcl_checked(send_response(self, &caller), "answer a caller of %s", name);
}

static void take_request(service *self, void *data)
{
    memset(self->request, 0, self->type.request_size);
    memset(self->response, 0, self->type.response_size);
    const bool is_ready =
        self->type.init_request(self->request) && self->type.init_response(self->response);
    log_failure(is_ready ? answer(self, data) : out_of_memory());
    self->type.fini_request(self->request);
    self->type.fini_response(self->response);
}

/* Running */

static rcl_ret_t wait_for_work(loop *self)
{
    rcl_wait_set_t *set = &self->waiting;
    rcl_ret_t result =
        set->size_of_subscriptions == self->subscription_count &&
                set->size_of_services == self->service_count
            ? rcl_wait_set_clear(set)
            : rcl_wait_set_resize(set, self->subscription_count, 2, 0, 0, self->service_count, 0);
    for (subscription *each = self->subscriptions; each && !result; each = each->next)
        result = rcl_wait_set_add_subscription(set, &each->rcl, NULL);
    for (service *each = self->services; each && !result; each = each->next)
        result = rcl_wait_set_add_service(set, &each->rcl, NULL);
    if (!result)
        result = rcl_wait_set_add_guard_condition(set, &self->wake, NULL);
    if (!result && self->watches_graph)
        result = rcl_wait_set_add_guard_condition(
            set, rcl_node_get_graph_guard_condition(&self->node->rcl), NULL);
    if (!result)
        result = rcl_wait(set, (int64_t)(self->period * 1e9));
    return result == RCL_RET_TIMEOUT ? RCL_RET_OK : result;
}

static void work(loop *self, bool is_last)
{
    const rcl_wait_set_t *set = &self->waiting;
    self->graph_has_changed |= set->guard_conditions[1] != NULL;
    size_t i = 0;
    for (subscription *each = self->subscriptions; each; each = each->next)
        if (set->subscriptions[i++] || is_last)
            take_messages(each);
    i = 0;
    for (service *each = self->services; each; each = each->next)
        if (set->services[i++])
            take_request(each, self->data);
}

/* The node then ends as if it had been asked to, and saves what it can. */
static void *give_up(node *node)
{
    node->has_failed = true;
    kill(getpid(), SIGTERM);
    return NULL;
}

static void *run(void *data)
{
    loop *self = data;
    for (bool is_last = false; !is_last;) {
        if (log_failure(rcl_checked(wait_for_work(self), "wait for messages")))
            return give_up(self->node);
        is_last = self->must_stop;
        work(self, is_last);
        if (self->turn && log_failure(self->turn(self->data)) == VXR_ERROR_FAULT)
            return give_up(self->node);
    }
    return NULL;
}

vxr_status loops_start(node *node)
{
    for (loop *each = node->loops; each; each = each->next) {
        const int error = pthread_create(&each->thread, NULL, run, each);
        if (error)
            return vxr_fail(VXR_ERROR_DRIVER, "cannot start a thread: %s", strerror(error));
        each->is_running = true;
        pthread_setname_np(each->thread, each->name);
    }
    return VXR_OK;
}

void loops_stop(node *node)
{
    for (loop *each = node->loops; each; each = each->next) {
        each->must_stop = true;
        if (each->is_running)
            loop_wake(each);
    }
    for (loop *each = node->loops; each; each = each->next) {
        if (each->is_running)
            pthread_join(each->thread, NULL);
        each->is_running = false;
    }
}

void loops_destroy(node *node)
{
    for (; node->loops; node->loops = node->loops->next) {
        loop *self = node->loops;
        for (subscription *each = self->subscriptions, *next; each; each = next) {
            next = each->next;
            end_subscription(each);
        }
        for (service *each = self->services; each; each = each->next)
            rcl_cleaned(rcl_service_fini(&each->rcl, &node->rcl));
        rcl_cleaned(rcl_wait_set_fini(&self->waiting));
        rcl_cleaned(rcl_guard_condition_fini(&self->wake));
        free(self->buffer.buffer);
        vxr_stream_destroy(&self->stream);
    }
}
