#include "bag.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/option_names.h"

static uint64_t size_of(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? (uint64_t)about.st_size : 0;
}

vxr_status vxr_bag_open(vxr_bag *bag, const char *path, const vxr_recording_options *options)
{
    *bag = (vxr_bag){.threads = options->threads,
                     .skip_bad = options->skip_bad,
                     .namer = options->namer,
                     .listener = options->listener};
    VXR_TRY(vxr_bag_list_files(path, &bag->files));
    for (size_t i = 0; i < bag->files.count; i++)
        bag->bytes += size_of(bag->files.items[i]);
    return VXR_OK;
}

/* What a file's own numbers stand for. */
typedef struct channel {
    vxr_keyed id;
    int topic;
} channel;

typedef struct schema {
    vxr_keyed id;
    char type[];
} schema;

static void close_part(vxr_bag *bag)
{
    vxr_part_close(&bag->part);
    vxr_key_table_destroy(&bag->channels);
    vxr_key_table_destroy(&bag->schemas);
}

void vxr_bag_close(vxr_bag *bag)
{
    close_part(bag);
    vxr_part_close(&bag->revisited);
    for (size_t i = 0; i < bag->topic_count; i++) {
        vxr_free(bag->topics[i].name);
        vxr_free(bag->topics[i].type);
    }
    vxr_free(bag->topics);
    vxr_key_table_destroy(&bag->topic_keys);
    vxr_blob_destroy(&bag->unpacked);
    vxr_paths_destroy(&bag->files);
}

void vxr_bag_rewind(vxr_bag *bag)
{
    close_part(bag);
    bag->current = 0;
    bag->bytes_before = 0;
    bag->listener = (vxr_listener){0};
}

uint64_t vxr_bag_progress(const vxr_bag *bag)
{
    if (!bag->part.size)
        return bag->bytes_before;
    const double share = (double)bag->part.done / (double)bag->part.size;
    return bag->bytes_before + (uint64_t)(share * (double)size_of(bag->files.items[bag->current]));
}

typedef struct printable_name {
    char text[VXR_MAX_ROS_NAME_BYTES + 1];
} printable_name;

static vxr_status make_printable(vxr_chars name, printable_name *copy)
{
    VXR_TRY(vxr_check_ros_name(name));
    for (size_t i = 0; i < name.length; i++)
        copy->text[i] = vxr_printable(name.start[i]);
    copy->text[name.length] = '\0';
    return VXR_OK;
}

/* The files of a split bag number their channels anew, but share their topics. */
static vxr_status find_or_add_topic(vxr_bag *bag, const char *name, const char *type,
                                    vxr_encoding encoding, int *index)
{
    char key[3 * sizeof(printable_name)];
    snprintf(key, sizeof key, "%s\n%s\n%d", name, type, (int)encoding);
    const vxr_keyed *known = vxr_key_table_add(&bag->topic_keys, vxr_chars_of(key), sizeof *known);
    if (!known)
        return VXR_ERROR_MEMORY;
    *index = known->number;
    if ((size_t)*index < bag->topic_count)
        return VXR_OK;

    VXR_TRY(vxr_check_ros_count(bag->topic_count, "topics"));
    VXR_TRY(vxr_reserve(&bag->topics, &bag->topic_capacity, bag->topic_count + 1,
                        sizeof *bag->topics, "topics"));
    vxr_bag_topic *topic = &bag->topics[bag->topic_count++];
    *topic = (vxr_bag_topic){vxr_strdup(name), vxr_strdup(type), encoding,
                             encoding ? vxr_message_kind_of(type, name) : VXR_MESSAGE_OTHER};
    return topic->name && topic->type ? VXR_OK : VXR_ERROR_MEMORY;
}

static vxr_status topic_of(vxr_bag *bag, const vxr_record *record, int *index)
{
    const schema *described = vxr_key_table_find(&bag->schemas, VXR_KEY((int64_t)record->type_id));
    printable_name name, type;
    VXR_TRY(make_printable(record->topic, &name));
    VXR_TRY(make_printable(
        record->type.length ? record->type : vxr_chars_of(described ? described->type : "no type"),
        &type));
    char *middle = strstr(type.text, "/msg/");
    if (middle)
        memmove(middle, middle + 4, strlen(middle + 4) + 1);
    const vxr_encoding encoding = vxr_chars_is(record->encoding, "cdr")    ? VXR_ENCODING_CDR
                                  : vxr_chars_is(record->encoding, "ros1") ? VXR_ENCODING_ROS1
                                                                           : VXR_ENCODING_OTHER;
    return find_or_add_topic(bag, name.text, type.text, encoding, index);
}

/* Files repeat their definitions, in later chunks and at their ends. */
static vxr_status define_schema(vxr_bag *bag, const vxr_record *record)
{
    const vxr_chars id = VXR_KEY((int64_t)record->id);
    if (vxr_key_table_find(&bag->schemas, id))
        return VXR_OK;
    VXR_TRY(vxr_check_ros_count(bag->schemas.count, "types"));
    VXR_TRY(vxr_check_ros_name(record->type));
    schema *added = vxr_key_table_add(&bag->schemas, id, sizeof *added + record->type.length + 1);
    if (!added)
        return VXR_ERROR_MEMORY;
    memcpy(added->type, record->type.start, record->type.length);
    return VXR_OK;
}

static vxr_status define_channel(vxr_bag *bag, const vxr_record *record)
{
    const vxr_chars id = VXR_KEY((int64_t)record->id);
    if (vxr_key_table_find(&bag->channels, id))
        return VXR_OK;
    int topic;
    VXR_TRY(vxr_check_ros_count(bag->channels.count, "channels"));
    VXR_TRY(topic_of(bag, record, &topic));
    channel *added = vxr_key_table_add(&bag->channels, id, sizeof *added);
    if (!added)
        return VXR_ERROR_MEMORY;
    added->topic = topic;
    return VXR_OK;
}

static vxr_status deliver(vxr_bag *bag, const vxr_record *record, vxr_bag_message *message)
{
    const channel *known = vxr_key_table_find(&bag->channels, VXR_KEY((int64_t)record->id));
    const vxr_bag_topic *topic = known ? &bag->topics[known->topic] : NULL;
    if (topic)
        *message = (vxr_bag_message){known->topic,
                                     {topic->kind, topic->encoding, record->time, record->data},
                                     {bag->current, record->spot}};
    else if (vxr_part_forgives(&bag->part))
        bag->part.loss.orphans++;
    else
        return vxr_fail(VXR_ERROR_FORMAT, "a message is on channel %" PRIu64 ", which has no topic",
                        record->id);
    return VXR_OK;
}

static vxr_status advise(const vxr_bag *bag, vxr_status status)
{
    if (!vxr_is_corruption(status))
        return status;
    return vxr_fail(status, "%s; %s passes over damage", vxr_message(),
                    VXR_OPTION_SET(bag->namer, "skip_bad", "true"));
}

static void describe_loss(const vxr_part *part, char *text, size_t size)
{
    const vxr_loss *loss = &part->loss;
    if (loss->bytes)
        vxr_append(text, size, "passed over %s of its %s, in %" PRIu64 " damaged place%s",
                   vxr_bytes_text(loss->bytes).text, vxr_bytes_text(part->size).text, loss->places,
                   loss->places == 1 ? "" : "s");
    else
        vxr_append(text, size, "passed over what is damaged in it");
    if (loss->orphans)
        vxr_append(text, size, ", and %" PRIu64 " messages whose topics are lost", loss->orphans);
}

static void finish_file(vxr_bag *bag, bool cut_off)
{
    const char *path = bag->files.items[bag->current++];
    char loss[200] = "";
    if (bag->part.loss.places || bag->part.loss.orphans)
        describe_loss(&bag->part, loss, sizeof loss);
    if (cut_off)
        vxr_warn(bag->listener, "%s is cut off, as by a recorder that did not close it; %s", path,
                 *loss ? loss : "every whole message in it is used");
    else if (*loss)
        vxr_warn(bag->listener, "%s: %s", path, loss);
    bag->cut_off |= cut_off;
    bag->bytes_before += size_of(path);
    close_part(bag);
}

/* One part of a split bag, which cannot even be opened. */
static vxr_status skip_file(vxr_bag *bag, vxr_status status)
{
    if (!bag->skip_bad)
        return advise(bag, status);
    vxr_warn(bag->listener, "passed over all of %s: %s", bag->files.items[bag->current],
             vxr_message());
    finish_file(bag, false);
    return VXR_OK;
}

/* Takes one step, which may or may not give a message. */
static vxr_status advance(vxr_bag *bag, vxr_bag_message *message)
{
    if (!bag->part.container) {
        /* A recorder that dies just after a split leaves an empty last file. */
        const char *path = bag->files.items[bag->current];
        if (bag->current > 0 && bag->current + 1 == bag->files.count && size_of(path) == 0 &&
            vxr_is_file(path)) {
            finish_file(bag, true);
            return VXR_OK;
        }
        const vxr_status status = vxr_part_open(&bag->part, path, bag->threads, bag->skip_bad);
        if (vxr_is_corruption(status) && bag->files.count > 1)
            return skip_file(bag, status);
        VXR_TRY(status);
        bag->layout = bag->part.container->layout;
    }
    vxr_record record;
    VXR_TRY(advise(bag, bag->part.container->next(&bag->part, &record)));
    switch (record.kind) {
    case VXR_RECORD_END:
        finish_file(bag, bag->part.cut_off);
        return VXR_OK;
    case VXR_RECORD_TYPE:
        return define_schema(bag, &record);
    case VXR_RECORD_CHANNEL:
        return define_channel(bag, &record);
    case VXR_RECORD_MESSAGE:
        return advise(bag, deliver(bag, &record, message));
    default:
        return VXR_OK;
    }
}

static vxr_status in_file(const vxr_bag *bag, size_t index, vxr_status status)
{
    return vxr_blame(bag->files.items[index], status);
}

vxr_status vxr_bag_next(vxr_bag *bag, vxr_bag_message *message)
{
    message->topic = -1;
    while (message->topic < 0 && bag->current < bag->files.count) {
        const size_t file = bag->current;
        VXR_TRY(in_file(bag, file, advance(bag, message)));
    }
    return VXR_OK;
}

static vxr_status unpack(vxr_bag *bag, vxr_chars *data)
{
    if (!vxr_starts_as_zstd(data->start, data->length))
        return VXR_OK;
    VXR_TRY(vxr_unpack(VXR_PACKING_ZSTD, *data, VXR_MAX_RECORD_BYTES, &bag->unpacked));
    *data = (vxr_chars){(const char *)bag->unpacked.data, bag->unpacked.size};
    return VXR_OK;
}

/* CDR never starts as zstd does; a ROS 1 message could. */
vxr_status vxr_bag_unpack(vxr_bag *bag, vxr_bag_message *message)
{
    if (message->ros.encoding != VXR_ENCODING_CDR)
        return VXR_OK;
    const vxr_status status = unpack(bag, &message->ros.data);
    if (!vxr_is_corruption(status) || !bag->skip_bad)
        return in_file(bag, message->place.part, advise(bag, status));
    bag->part.loss.places++;
    bag->part.loss.bytes += message->ros.data.length;
    message->ros.kind = VXR_MESSAGE_OTHER;
    return VXR_OK;
}

static vxr_status revisit(vxr_bag *bag, vxr_bag_place place, vxr_chars *data)
{
    vxr_part *part = &bag->revisited;
    if (!part->container || bag->revisited_index != place.part) {
        vxr_part_close(part);
        VXR_TRY(vxr_part_open(part, bag->files.items[place.part], 1, bag->skip_bad));
        bag->revisited_index = place.part;
    }
    vxr_record record;
    VXR_TRY(part->container->seek(part, place.spot));
    VXR_TRY(part->container->next(part, &record));
    if (record.kind != VXR_RECORD_MESSAGE)
        return vxr_fail(VXR_ERROR_IO, "it changed while it was being read");
    *data = record.data;
    return VXR_OK;
}

vxr_status vxr_bag_fetch(vxr_bag *bag, vxr_bag_message *message)
{
    VXR_TRY(in_file(bag, message->place.part, revisit(bag, message->place, &message->ros.data)));
    return vxr_bag_unpack(bag, message);
}
