/* Who is in the way, for an error message. */
#pragma once

/* The process that holds the database's write lock, as in "process 12 (sqlite3)", or "another
 * program" if it cannot be seen from here. Free it with g_free(). */
char *holder_describe(const char *database_path);
