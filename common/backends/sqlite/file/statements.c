/* Runs statements, each of which is prepared once for a connection. */
#include "backends/sqlite/file/db.h"

void db_bind(sqlite3_stmt *statement, int index, struct value value) {
    if (value.type == SQLITE_INTEGER)
        sqlite3_bind_int64(statement, index, value.number);
    else if (value.type == SQLITE_TEXT)
        sqlite3_bind_text(statement, index, value.bytes, -1, SQLITE_STATIC);
    else if (value.type == SQLITE_BLOB)
        sqlite3_bind_blob(statement, index, value.bytes, (int)value.number, SQLITE_STATIC);
    else
        sqlite3_bind_null(statement, index);
}

sqlite3_stmt *db_prepare(struct db *db, const char *sql, const struct value *values) {
    if (db->status)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(db->statements, sql);
    if (!statement) {
        db_check(db, sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                                        NULL));
        if (!statement)
            return NULL;
        g_hash_table_insert(db->statements, (void *)sql, statement);
    }
    for (int i = 0; values && values[i].type; i++)
        db_bind(statement, i + 1, values[i]);
    return statement;
}

bool db_step(struct db *db, sqlite3_stmt *statement) {
    int code = db->status ? SQLITE_DONE : sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return true;
    db_check(db, code & 0xff);
    sqlite3_reset(statement);
    return false;
}

int64_t db_finish(struct db *db, sqlite3_stmt *statement) {
    if (!db_step(db, statement))
        return 0;
    int64_t value = sqlite3_column_int64(statement, 0);
    db_check(db, sqlite3_reset(statement) & 0xff);
    return value;
}

int64_t db_execute(struct db *db, const char *sql) {
    return db_finish(db, db_prepare(db, sql, NULL));
}
