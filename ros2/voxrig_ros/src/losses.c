#include "losses.h"

#include <string.h>

uint64_t losses_count(losses *self, const message *message)
{
    const uint64_t number = message->info->publication_sequence_number;
    const uint8_t *id = message->info->publisher_gid.data;
    if (number == RMW_MESSAGE_INFO_SEQUENCE_NUMBER_UNSUPPORTED)
        return 0;

    const size_t room = COUNT_OF(self->publishers);
    for (size_t i = 0; i < room && i < self->publisher_count; i++) {
        if (memcmp(self->publishers[i].id, id, RMW_GID_STORAGE_SIZE) != 0)
            continue;
        const uint64_t last = self->publishers[i].number;
        self->publishers[i].number = number;
        return number > last ? number - last - 1 : 0;
    }
    const size_t place = self->publisher_count++ % room;
    memcpy(self->publishers[place].id, id, RMW_GID_STORAGE_SIZE);
    self->publishers[place].number = number;
    return 0;
}
