/* ROS 2's .db3: a table of topics, and one of messages. */
#include <sys/stat.h>

#include <sqlite3.h>

#include "part.h"

typedef struct table_reader {
    sqlite3 *database;
    sqlite3_stmt *topics, *messages; /* `topics` is NULL once they have all been given */
    vxr_pages *pages;                /* in place of `messages`, if the file is cut off or damaged */
} table_reader;

static vxr_status refusal(const table_reader *reader)
{
    const int code = sqlite3_errcode(reader->database);
    const char *words = sqlite3_errmsg(reader->database);
    if (code == SQLITE_ERROR)
        return vxr_fail(VXR_ERROR_FORMAT, "it is an SQLite database, but no ROS 2 bag (%s)", words);
    const vxr_status status = code == SQLITE_NOMEM                              ? VXR_ERROR_MEMORY
                              : code == SQLITE_TOOBIG                           ? VXR_ERROR_LIMIT
                              : code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? VXR_ERROR_FORMAT
                                                                                : VXR_ERROR_IO;
    return vxr_fail(status, "SQLite cannot read it: %s", words);
}

/* A recorder that was killed leaves its newest messages in a log beside the database. */
static bool has_log(const char *path)
{
    char *log = sqlite3_mprintf("%s-wal", path);
    struct stat about;
    const bool found = log && stat(log, &about) == 0 && about.st_size > 0;
    sqlite3_free(log);
    return found;
}

/* "immutable" keeps SQLite from leaving files of its own in the user's folder. */
static vxr_status connect(table_reader *reader, const char *path, bool with_log)
{
    sqlite3_str *builder = sqlite3_str_new(NULL);
    sqlite3_str_appendall(builder, *path == '/' ? "file://" : "file:./");
    for (; *path; path++)
        sqlite3_str_appendf(builder, strchr("%?#", *path) ? "%%%02x" : "%c", *path);
    sqlite3_str_appendall(builder, with_log ? "" : "?immutable=1");
    char *uri = sqlite3_str_finish(builder);
    const int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    const int code = uri ? sqlite3_open_v2(uri, &reader->database, flags, NULL) : SQLITE_NOMEM;
    sqlite3_free(uri);
    if (code != SQLITE_OK)
        return refusal(reader);

    /* The file must not get to run queries of its own. */
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_limit(reader->database, SQLITE_LIMIT_LENGTH, (int)VXR_MAX_RECORD_BYTES);
    return VXR_OK;
}

static vxr_status prepare(table_reader *reader, const char *query, sqlite3_stmt **statement)
{
    const int code = sqlite3_prepare_v2(reader->database, query, -1, statement, NULL);
    return code == SQLITE_OK ? VXR_OK : refusal(reader);
}

static vxr_chars column(sqlite3_stmt *row, int index)
{
    const char *bytes = sqlite3_column_blob(row, index);
    return bytes ? (vxr_chars){bytes, (size_t)sqlite3_column_bytes(row, index)} : vxr_chars_of("");
}

static bool is_sound(table_reader *reader)
{
    sqlite3_stmt *check = NULL;
    const bool sound = prepare(reader, "PRAGMA quick_check(1)", &check) == VXR_OK &&
                       sqlite3_step(check) == SQLITE_ROW && vxr_chars_is(column(check, 0), "ok");
    sqlite3_finalize(check);
    return sound;
}

/* A finished file has just the pages that its header counts. One that has not, or that is damaged,
 * is read page by page. */
static vxr_status look_for_harm(vxr_part *part, table_reader *reader)
{
    uint8_t bytes[32];
    if (part->size < 100)
        return vxr_fail(VXR_ERROR_FORMAT, "it is cut off before its first message");
    VXR_TRY(vxr_part_read(part, 0, bytes, sizeof bytes));
    vxr_wire header = {bytes, sizeof bytes, .at = 16, .alignment = 1, .big_endian = true};
    const size_t stated = vxr_wire_number(&header, 2), page_size = stated == 1 ? 65536 : stated;
    header.at = 28;
    if (page_size < 512)
        return VXR_OK;
    part->cut_off = part->size != (uint64_t)vxr_wire_u32(&header) * page_size;
    part->loss.places = !part->cut_off && part->skips_damage && !is_sound(reader);
    if (!part->cut_off && !part->loss.places)
        return VXR_OK;

    reader->pages = vxr_alloc(1, sizeof *reader->pages, "a bag's reader");
    if (!reader->pages)
        return VXR_ERROR_MEMORY;
    reader->pages->page_size = page_size;
    reader->pages->usable_size = page_size - bytes[20];
    reader->pages->next.block = 2;
    /* This lets SQLite read what is left of the topics. */
    sqlite3_db_config(reader->database, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    return VXR_OK;
}

static vxr_status open_sqlite(vxr_part *part, const char *path)
{
    table_reader *reader = part->reader = vxr_alloc(1, sizeof *reader, "a bag's reader");
    if (!reader)
        return VXR_ERROR_MEMORY;
    const bool with_log = has_log(path);
    VXR_TRY(connect(reader, path, with_log));
    if (!with_log)
        VXR_TRY(look_for_harm(part, reader));
    VXR_TRY(prepare(reader, "SELECT id, name, type, serialization_format FROM topics",
                    &reader->topics));
    if (reader->pages)
        return VXR_OK;
    VXR_TRY(prepare(reader,
                    "SELECT rowid, topic_id, timestamp, data FROM messages WHERE rowid >= ?1 "
                    "ORDER BY rowid",
                    &reader->messages));
    sqlite3_bind_int64(reader->messages, 1, INT64_MIN);
    return VXR_OK;
}

static void end_topics(table_reader *reader)
{
    sqlite3_finalize(reader->topics);
    reader->topics = NULL;
}

static vxr_status next_topic(const vxr_part *part, table_reader *reader, vxr_record *record)
{
    sqlite3_stmt *row = reader->topics;
    const int code = sqlite3_step(row);
    if (code == SQLITE_ROW) {
        *record = (vxr_record){.kind = VXR_RECORD_CHANNEL,
                               .id = (uint64_t)sqlite3_column_int64(row, 0),
                               .topic = column(row, 1),
                               .type = column(row, 2),
                               .encoding = column(row, 3)};
        return VXR_OK;
    }
    if (code != SQLITE_DONE && !(code == SQLITE_CORRUPT && vxr_part_forgives(part)))
        return refusal(reader);
    end_topics(reader);
    record->kind = VXR_RECORD_OTHER;
    return VXR_OK;
}

static vxr_status next(vxr_part *part, vxr_record *record)
{
    table_reader *reader = part->reader;
    *record = (vxr_record){0};
    if (reader->topics)
        return next_topic(part, reader, record);
    if (reader->pages)
        return vxr_pages_next(part, reader->pages, record);

    sqlite3_stmt *row = reader->messages;
    const int code = sqlite3_step(row);
    if (code != SQLITE_ROW)
        return code == SQLITE_DONE ? VXR_OK : refusal(reader);
    *record = (vxr_record){.kind = VXR_RECORD_MESSAGE,
                           .spot = {(uint64_t)sqlite3_column_int64(row, 0)},
                           .id = (uint64_t)sqlite3_column_int64(row, 1),
                           .time = vxr_seconds_of(sqlite3_column_int64(row, 2)),
                           .data = column(row, 3)};
    part->done = VXR_MIN(part->done + record->data.length, part->size);
    return VXR_OK;
}

static vxr_status seek(vxr_part *part, vxr_spot spot)
{
    table_reader *reader = part->reader;
    end_topics(reader);
    if (reader->pages) {
        reader->pages->next = spot;
    } else {
        sqlite3_reset(reader->messages);
        sqlite3_bind_int64(reader->messages, 1, (int64_t)spot.block);
    }
    return VXR_OK;
}

static void close_sqlite(vxr_part *part)
{
    table_reader *old = part->reader;
    if (!old)
        return;
    end_topics(old);
    sqlite3_finalize(old->messages);
    sqlite3_close(old->database);
    if (old->pages)
        vxr_blob_destroy(&old->pages->row);
    vxr_free(old->pages);
    vxr_free(old);
}

const vxr_container vxr_sqlite_container = {
    "ROS 2 bag (SQLite)", "SQLite format 3", open_sqlite, next, seek, close_sqlite,
};
