/* Whether a database is whole. Each check reads all of it. */
#pragma once

#include "backends/sqlite/file/db.h"

/* For the `query` of db_open(): the file as it is, without its log, and without writing a thing. */
#define WITHOUT_LOG "mode=ro&immutable=1"

/* For a query on sqlite_schema: whether a row is errand's, or else the application's. */
#define IS_ERRANDS "(tbl_name GLOB 'errand_*')"
#define IS_APPLICATIONS "(NOT " IS_ERRANDS " AND tbl_name NOT GLOB 'sqlite_*')"

/* Fails the transaction, with CAUSE_DAMAGE, if the file is damaged. */
void soundness_check(struct db *db);

/* The same for a file that is read without its log, and only for whether it was cut short. */
void soundness_check_length(struct db *db);

/* Both, for a file by itself, whatever log lies beside it. */
errand_status soundness_check_alone(const char *path);
