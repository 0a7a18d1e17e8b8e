/* An application on the last release's library. It keeps errand.db open until its input ends, so
 * that the file can be upgraded under it, and then tries all that it did before. */
#include <errand/errand.h>

#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

static void submit(errand *e, sqlite3 *db, const char *payload) {
    errand_request request = {
        .queue = "mail", .payload = payload, .size = strlen(payload), .key = "k"};
    errand_id id;
    errand_status status = db ? errand_submit_in_transaction(e, db, &request, 1, &id)
                              : errand_submit(e, &request, &id);
    puts(status ? errand_last_error() : id.text);
    fflush(stdout);
}

static errand_outcome swallow(errand_job *job, void *context) {
    (void)job;
    (void)context;
    return ERRAND_DONE;
}

int main(void) {
    errand *e;
    sqlite3 *db;
    if (errand_open(NULL, &e) || sqlite3_open("errand.db", &db))
        return 1;
    submit(e, NULL, "before");
    while (getchar() != EOF)
        continue;

    submit(e, NULL, "plain");
    sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
    submit(e, db, "in-transaction");
    sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
    sqlite3_close(db);

    errand_register(e, "mail", swallow, NULL);
    puts(errand_start(e) ? errand_last_error() : "started");
    errand_close(e);
    return 0;
}
