#include "bag_writer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <bzlib.h>
#include <libdeflate.h>
#include <lz4frame.h>
#include <sqlite3.h>
#include <zstd.h>

static void must(bool condition)
{
    if (!condition)
        abort();
}

void bag_put(bag_bytes *bytes, const void *data, size_t size)
{
    bytes->data = realloc(bytes->data, bytes->size + size + 1);
    must(bytes->data);
    if (size)
        memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
}

void bag_put_number(bag_bytes *bytes, uint64_t value, size_t size)
{
    bag_put(bytes, &value, size);
}

static void put_string(bag_bytes *bytes, const char *text)
{
    bag_put_number(bytes, strlen(text), 4);
    bag_put(bytes, text, strlen(text));
}

static void move_bytes(bag_bytes *to, bag_bytes *from)
{
    bag_put(to, from->data, from->size);
    free(from->data);
    *from = (bag_bytes){0};
}

static void move_counted(bag_bytes *to, bag_bytes *from, size_t count_size)
{
    bag_put_number(to, from->size, count_size);
    move_bytes(to, from);
}

static void compress(bag_bytes *bytes, const char *compression)
{
    if (!*compression)
        return;
    unsigned room = 2 * (unsigned)bytes->size + 1000;
    bag_bytes packed = {malloc(room)};
    if (strcmp(compression, "lz4") == 0) {
        packed.size = LZ4F_compressFrame(packed.data, room, bytes->data, bytes->size, NULL);
    } else if (strcmp(compression, "zstd") == 0) {
        packed.size = ZSTD_compress(packed.data, room, bytes->data, bytes->size, 1);
    } else {
        BZ2_bzBuffToBuffCompress((char *)packed.data, &room, (char *)bytes->data,
                                 (unsigned)bytes->size, 1, 0, 0);
        packed.size = room;
    }
    free(bytes->data);
    *bytes = packed;
}

static bag_bytes *records_of(bag_writer *bag)
{
    return bag->style.compression ? &bag->chunk : &bag->file;
}

/* MCAP */

static const char mcap_magic[] = "\x89MCAP0\r\n";

static void mcap_record(bag_bytes *to, int opcode, bag_bytes *contents)
{
    bag_put_number(to, (uint64_t)opcode, 1);
    move_counted(to, contents, 8);
}

static void mcap_topic(bag_bytes *to, uint64_t id, const char *topic, const char *type)
{
    bag_bytes schema = {0}, channel = {0};
    bag_put_number(&schema, id, 2);
    put_string(&schema, type);
    put_string(&schema, "ros2msg");
    put_string(&schema, "");
    mcap_record(to, 3, &schema);
    bag_put_number(&channel, id << 16 | id, 4);
    put_string(&channel, topic);
    put_string(&channel, "cdr");
    put_string(&channel, "");
    mcap_record(to, 4, &channel);
}

static void mcap_message(bag_writer *bag, uint64_t id, uint64_t time, bag_bytes *message)
{
    bag_bytes record = {0};
    bag_put_number(&record, id, 6);
    bag_put_number(&record, time, 8);
    bag_put_number(&record, time, 8);
    move_bytes(&record, message);
    mcap_record(records_of(bag), 5, &record);
}

static void mcap_chunk(bag_writer *bag)
{
    bag_bytes record = {0}, *chunk = &bag->chunk;
    bag_put(&record, (char[16]){0}, 16);
    bag_put_number(&record, chunk->size, 8);
    bag_put_number(&record,
                   bag->style.checksums ? libdeflate_crc32(0, chunk->data, chunk->size) : 0, 4);
    put_string(&record, bag->style.compression);
    compress(chunk, bag->style.compression);
    move_counted(&record, chunk, 8);
    mcap_record(&bag->file, 6, &record);
}

static void mcap_end(bag_writer *bag)
{
    bag_bytes record = {0};
    bag_put_number(&record, 0, 4);
    mcap_record(&bag->file, 15, &record);
    const size_t summary = bag->file.size;
    move_bytes(&bag->file, &bag->summary);
    bag_put_number(&record, summary, 8);
    bag_put(&record, (char[12]){0}, 12);
    mcap_record(&bag->file, 2, &record);
    bag_put(&bag->file, mcap_magic, 8);
}

/* ROS 1 */

static void ros1_field(bag_bytes *header, const char *name, const void *value, size_t size)
{
    bag_put_number(header, strlen(name) + size, 4);
    bag_put(header, name, strlen(name));
    bag_put(header, value, size);
}

static void ros1_record(bag_bytes *to, uint8_t op, bag_bytes *header, bag_bytes *data)
{
    ros1_field(header, "op=", &op, 1);
    move_counted(to, header, 4);
    move_counted(to, data, 4);
}

static void ros1_topic(bag_writer *bag, uint64_t id, const char *topic, const char *type)
{
    bag_bytes header = {0}, data = {0};
    ros1_field(&header, "conn=", &id, 4);
    ros1_field(&header, "topic=", topic, strlen(topic));
    ros1_field(&data, "type=", type, strlen(type));
    ros1_record(records_of(bag), 7, &header, &data);
}

static void ros1_message(bag_writer *bag, uint64_t id, uint64_t time, bag_bytes *message)
{
    bag_bytes header = {0};
    ros1_field(&header, "conn=", &id, 4);
    ros1_field(&header, "time=", &(uint64_t){time % 1000000000 << 32 | time / 1000000000}, 8);
    ros1_record(records_of(bag), 2, &header, message);
}

static void ros1_chunk(bag_writer *bag, bool left_open)
{
    const char *name = *bag->style.compression ? bag->style.compression : "none";
    bag_bytes header = {0};
    ros1_field(&header, "compression=", name, strlen(name));
    ros1_field(&header, "size=", &(size_t){left_open ? 0 : bag->chunk.size}, 4);
    compress(&bag->chunk, bag->style.compression);
    ros1_record(&bag->file, 5, &header, left_open ? &(bag_bytes){0} : &bag->chunk);
    move_bytes(&bag->file, &bag->chunk);
}

/* The index is empty, and lies at `index`. */
static bag_bytes ros1_start(uint64_t index)
{
    bag_bytes start = {0}, header = {0};
    bag_put(&start, "#ROSBAG V2.0\n", 13);
    ros1_field(&header, "index_pos=", &index, 8);
    ros1_field(&header, "conn_count=", &(uint32_t){0}, 4);
    ros1_field(&header, "chunk_count=", &(uint32_t){0}, 4);
    ros1_record(&start, 3, &header, &(bag_bytes){0});
    return start;
}

static void ros1_end(bag_writer *bag)
{
    const bag_bytes start = ros1_start(bag->style.unfinished ? 0 : bag->file.size);
    memcpy(bag->file.data, start.data, start.size);
    free(start.data);
}

/* SQLite */

static void execute(bag_writer *bag, char *query, bag_bytes *blob)
{
    sqlite3_stmt *statement;
    must(sqlite3_prepare_v2(bag->database, query, -1, &statement, NULL) == SQLITE_OK);
    if (blob)
        sqlite3_bind_blob(statement, 1, blob->data, (int)blob->size, free);
    must(sqlite3_step(statement) == SQLITE_DONE);
    sqlite3_finalize(statement);
    sqlite3_free(query);
}

static void sqlite_begin(bag_writer *bag)
{
    remove(bag->path);
    must(sqlite3_open(bag->path, &bag->database) == SQLITE_OK);
    must(sqlite3_exec(
             bag->database,
             "PRAGMA page_size = 512; PRAGMA synchronous = OFF; BEGIN;"
             "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format);"
             "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data)",
             NULL, NULL, NULL) == SQLITE_OK);
}

/* Any container */

bag_writer bag_begin(const char *path, bag_style style)
{
    bag_writer bag = {style, path, .latency = 0.013};
    if (!style.chunk_messages)
        bag.style.chunk_messages = 5;
    if (style.container == BAG_MCAP)
        bag_put(&bag.file, mcap_magic, 8);
    else if (style.container == BAG_ROS1)
        bag.file = ros1_start(0);
    else if (style.container == BAG_SQLITE)
        sqlite_begin(&bag);
    return bag;
}

static void end_chunk(bag_writer *bag, bool left_open)
{
    if (bag->chunk.size && bag->style.container == BAG_MCAP)
        mcap_chunk(bag);
    else if (bag->chunk.size)
        ros1_chunk(bag, left_open);
}

static int topic_id(bag_writer *bag, const char *topic, const char *type)
{
    for (int i = 0; i < bag->topic_count; i++)
        if (strcmp(bag->topics[i], topic) == 0)
            return i + 1;
    bag->topics = realloc(bag->topics, (size_t)(bag->topic_count + 1) * sizeof(char *));
    must(bag->topics);
    bag->topics[bag->topic_count++] = topic;
    const int id = bag->topic_count;
    char ros2_type[100];
    snprintf(ros2_type, sizeof ros2_type, "%.*s/msg%s", (int)strcspn(type, "/"), type,
             strchr(type, '/'));
    if (bag->style.has_summary)
        mcap_topic(&bag->summary, (uint64_t)id, topic, ros2_type);
    if (bag->style.container == BAG_MCAP)
        mcap_topic(records_of(bag), (uint64_t)id, topic, ros2_type);
    else if (bag->style.container == BAG_ROS1)
        ros1_topic(bag, (uint64_t)id, topic, type);
    else
        execute(
            bag,
            sqlite3_mprintf("INSERT INTO topics VALUES(%d, %Q, %Q, 'cdr')", id, topic, ros2_type),
            NULL);
    return id;
}

void bag_add(bag_writer *bag, const char *topic, const char *type, double time, bag_bytes *message)
{
    if (bag->style.container == BAG_LIVE) {
        bag->take(bag->data, topic, type, time, *message);
        free(message->data);
        return;
    }
    if (bag->chunk_messages++ == bag->style.chunk_messages) {
        end_chunk(bag, false);
        bag->chunk_messages = 1;
    }
    const int id = topic_id(bag, topic, type);
    const long long nanoseconds = llround(time * 1e9);
    if (bag->style.container == BAG_MCAP)
        mcap_message(bag, (uint64_t)id, (uint64_t)nanoseconds, message);
    else if (bag->style.container == BAG_ROS1)
        ros1_message(bag, (uint64_t)id, (uint64_t)nanoseconds, message);
    else
        execute(bag,
                sqlite3_mprintf("INSERT INTO messages VALUES(NULL, %d, %lld, ?)", id, nanoseconds),
                message);
}

void bag_end(bag_writer *bag)
{
    free(bag->topics);
    if (bag->database) {
        execute(bag, sqlite3_mprintf("COMMIT"), NULL);
        sqlite3_close(bag->database);
        return;
    }
    end_chunk(bag, bag->style.unfinished);
    if (bag->style.container == BAG_MCAP)
        mcap_end(bag);
    else
        ros1_end(bag);
    FILE *file = fopen(bag->path, "wb");
    must(file && fwrite(bag->file.data, bag->file.size, 1, file) == 1 && fclose(file) == 0);
    free(bag->file.data);
}
