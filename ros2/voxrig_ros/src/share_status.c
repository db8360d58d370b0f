#include "share_status.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <diagnostic_msgs/msg/diagnostic_array.h>

#include "log.h"
#include "topics.h"

enum {
    MOST_REFUSALS = 8, /* of different kinds at one time */
    MOST_COUNTS = 4,
    FINE = diagnostic_msgs__msg__DiagnosticStatus__OK,
    WARNING = diagnostic_msgs__msg__DiagnosticStatus__WARN,
    FAILING = diagnostic_msgs__msg__DiagnosticStatus__ERROR,
};

/* Seconds. */
static const double tell_every = 1, repeat_after = 30, silence = 5;

typedef struct refusal {
    char text[512];
    double met, logged;
} refusal;

/* What the log has last said of a sender. */
typedef struct acquaintance {
    char name[VXR_MAX_SHARE_NAME + 1];
    uint64_t restarts;
    bool is_silent;
} acquaintance;

struct share_status {
    node *node;
    publisher *diagnostics;
    double told_at;
    refusal refusals[MOST_REFUSALS];
    acquaintance known[VXR_MAX_SHARE_SENDERS]; /* in the merger's order */
    size_t known_count;
};

typedef struct count {
    const char *name;
    uint64_t value;
} count;

vxr_status share_status_create(share_status **status, node *node)
{
    if (!(*status = node_alloc(1, sizeof **status)))
        return VXR_ERROR_MEMORY;
    (*status)->node = node;
    return publisher_create(&(*status)->diagnostics, node, "/diagnostics",
                            "diagnostic_msgs/msg/DiagnosticArray", qos_reliable(100));
}

static bool is_recent(const refusal *each, double now)
{
    return each->text[0] && now - each->met < silence;
}

void share_status_note(share_status *status, vxr_status result)
{
    if (result == VXR_OK)
        return;
    const double now = steady_time();
    refusal *slot = NULL;
    for (refusal *each = status->refusals; each < status->refusals + MOST_REFUSALS; each++) {
        if (strcmp(each->text, vxr_message()) == 0) {
            each->met = now;
            if (now - each->logged < repeat_after)
                return;
            slot = each;
            break;
        }
        if (!slot && !is_recent(each, now))
            slot = each;
    }
    if (!slot)
        return;
    snprintf(slot->text, sizeof slot->text, "%s", vxr_message());
    slot->met = slot->logged = now;
    log_failure(result);
}

/* For a message that is only published. */
static rosidl_runtime_c__String lend(const char *text)
{
    return (rosidl_runtime_c__String){(char *)text, strlen(text), strlen(text) + 1};
}

static vxr_status publish(const share_status *self, const char *subject, int level,
                          const char *words, const count *counts, size_t count_count)
{
    if (!publisher_listeners(self->diagnostics))
        return VXR_OK;
    char name[512], numbers[MOST_COUNTS][24];
    diagnostic_msgs__msg__KeyValue values[MOST_COUNTS];
    snprintf(name, sizeof name, "%s: %s", rcl_node_get_fully_qualified_name(&self->node->rcl) + 1,
             subject);
    for (size_t i = 0; i < count_count; i++) {
        snprintf(numbers[i], sizeof numbers[i], "%" PRIu64, counts[i].value);
        values[i] = (diagnostic_msgs__msg__KeyValue){lend(counts[i].name), lend(numbers[i])};
    }
    diagnostic_msgs__msg__DiagnosticStatus status = {
        (uint8_t)level, lend(name), lend(words), lend(""), {values, count_count, MOST_COUNTS}};
    const double time = node_time(self->node);
    const diagnostic_msgs__msg__DiagnosticArray message = {
        {{(int32_t)time, (uint32_t)(1e9 * (time - (int32_t)time))}, lend("")}, {&status, 1, 1}};
    return publish_message(self->diagnostics, &message);
}

static vxr_status tell_of_sending(const share_status *self, const vxr_map_sender *sender)
{
    vxr_map_sender_stats stats = VXR_SIZED(vxr_map_sender_stats);
    VXR_TRY(vxr_map_sender_measure(sender, &stats));
    const count counts[MOST_COUNTS] = {{"packets", stats.packets},
                                       {"bytes", stats.bytes},
                                       {"repair_bytes", stats.repair_bytes},
                                       {"waiting", stats.waiting}};
    return publish(self, "share", FINE, stats.waiting ? "changes are waiting" : "all is sent",
                   counts, COUNT_OF(counts));
}

static vxr_status tell_of_merged(share_status *self, const vxr_map_merger *merger, size_t index,
                                 double now)
{
    vxr_merged_sender_stats stats = VXR_SIZED(vxr_merged_sender_stats);
    VXR_TRY(vxr_map_merger_measure(merger, index, &stats));
    acquaintance *known = &self->known[index];
    const bool is_silent = now - stats.heard >= silence;
    if (strcmp(known->name, stats.name) != 0) {
        memmove(known + 1, known, (self->known_count++ - index) * sizeof *known);
        *known = (acquaintance){.restarts = stats.restarts};
        memcpy(known->name, stats.name, sizeof known->name);
        log_info("merging the map of %s", stats.name);
    } else if (stats.restarts != known->restarts) {
        log_info("%s has restarted, and its new map takes the old one's place", stats.name);
    } else if (known->is_silent && !is_silent) {
        log_info("%s is back", stats.name);
    }
    if (is_silent && !known->is_silent)
        log_warning("%s is silent; what it has sent stays in the shared map", stats.name);
    known->restarts = stats.restarts;
    known->is_silent = is_silent;

    char subject[128];
    snprintf(subject, sizeof subject, "merge %s", stats.name);
    const count counts[MOST_COUNTS] = {{"packets", stats.packets},
                                       {"bytes", stats.bytes},
                                       {"frames", stats.frames},
                                       {"restarts", stats.restarts}};
    return publish(self, subject, is_silent ? WARNING : FINE,
                   is_silent          ? "silent"
                   : stats.is_current ? "current"
                                      : "following",
                   counts, COUNT_OF(counts));
}

vxr_status share_status_tell(share_status *status, const vxr_map_sender *sender,
                             const vxr_map_merger *merger)
{
    const double now = steady_time();
    if (now - status->told_at < tell_every)
        return VXR_OK;
    status->told_at = now;
    if (sender)
        VXR_TRY(tell_of_sending(status, sender));
    for (size_t i = 0; i < vxr_map_merger_sender_count(merger); i++)
        VXR_TRY(tell_of_merged(status, merger, i, now));
    const refusal *refused = NULL;
    for (int i = 0; i < MOST_REFUSALS; i++)
        refused = is_recent(&status->refusals[i], now) ? &status->refusals[i] : refused;
    return publish(status, "shared packets", refused ? FAILING : FINE,
                   refused ? refused->text : "none is refused", NULL, 0);
}
