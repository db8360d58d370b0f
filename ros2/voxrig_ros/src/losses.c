#include "losses.h"

#include <inttypes.h>
#include <string.h>

#include "log.h"

enum {
    DATAGRAM = 65000 /* bytes; a longer message is lost with any one of its pieces */
};

uint64_t losses_count(losses *self, const message *message)
{
    const uint64_t number = message->info->publication_sequence_number;
    const uint8_t *id = message->info->publisher_gid.data;
    self->arrived++;
    self->size = message->size;
    if (number == RMW_MESSAGE_INFO_SEQUENCE_NUMBER_UNSUPPORTED)
        return 0;

    const size_t room = COUNT_OF(self->publishers);
    for (size_t i = 0; i < room && i < self->publisher_count; i++) {
        if (memcmp(self->publishers[i].id, id, RMW_GID_STORAGE_SIZE) != 0)
            continue;
        const uint64_t last = self->publishers[i].number;
        const uint64_t lost = number > last ? number - last - 1 : 0;
        self->publishers[i].number = number;
        self->lost += lost;
        return lost;
    }
    const size_t place = self->publisher_count++ % room;
    memcpy(self->publishers[place].id, id, RMW_GID_STORAGE_SIZE);
    self->publishers[place].number = number;
    return 0;
}

static const char *likely_cure(const losses *self, bool is_reliable)
{
    if (is_reliable)
        return "Its publisher is reliable, but replaced them before they had got through. Give it "
               "a "
               "greater QoS depth, or send less";
    if (self->size <= DATAGRAM)
        return "Its publisher is best effort. Make it reliable, or look for a busy machine or link";
    return "Its publisher is best effort, and messages this large overflow the middleware's "
           "buffers. Make it reliable, or enlarge them as voxrig's docs/ros2.md shows";
}

void losses_warn(losses *self, const char *topic, bool is_reliable)
{
    if (!self->lost || (self->warned_at != 0 && steady_time() - self->warned_at < 10))
        return;
    log_warning("%s: %" PRIu64 " of %" PRIu64 " messages never arrived. %s", topic, self->lost,
                self->lost + self->arrived, likely_cure(self, is_reliable));
    self->lost = self->arrived = 0;
    self->warned_at = steady_time();
}
