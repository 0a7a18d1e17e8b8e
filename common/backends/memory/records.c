/* Remembers jobs, and tells their watchers how they ended. */
#include "backends/memory/store.h"

#include <string.h>

void record_shelve(struct shelf *shelf, struct record *record) {
    record->shelf = shelf;
    record->in_shelf.data = record->in_archive.data = record;
    g_queue_push_tail_link(&shelf->records, &record->in_shelf);
    g_hash_table_insert(shelf->by_number, (void *)record->number, record);
    shelf->unfinished++;
}

static size_t bytes_of(const struct record *record) {
    return record->job.submitted.size +
           (record->job.attempt.abandoned ? 0 : record->job.attempt.output_size);
}

static void leave_archive(struct record *record) {
    if (!record->archive)
        return;
    g_queue_unlink(&record->archive->records, &record->in_archive);
    record->archive->bytes -= bytes_of(record);
    record->archive = NULL;
}

void record_destroy(struct record *record) {
    leave_archive(record);
    g_queue_unlink(&record->shelf->records, &record->in_shelf);
    g_hash_table_remove(record->shelf->by_number, (void *)record->number);
    g_free(record->error);
    job_destroy(&record->job);
}

struct record *record_find(const struct shelf *shelf, const errand_id *id) {
    const char *dash = strchr(id->text, '-');
    gint64 number = dash ? g_ascii_strtoll(dash + 1, NULL, 10) : 0;
    struct record *record = g_hash_table_lookup(shelf->by_number, (void *)number);
    return record && strcmp(record->job.submitted.id.text, id->text) == 0 ? record : NULL;
}

static void enter_archive(struct archive *archive, struct record *record) {
    leave_archive(record);
    while (archive->records.length >= archive->max_jobs ||
           archive->bytes + bytes_of(record) > archive->max_bytes)
        record_destroy(g_queue_peek_head(&archive->records));
    g_queue_push_tail_link(&archive->records, &record->in_archive);
    archive->bytes += bytes_of(record);
    record->archive = archive;
}

static void tell_watchers(struct record *record, GArray *outcomes) {
    const errand_job *job = &record->job;
    const struct attempt *attempt = job->attempt.abandoned ? &(struct attempt){0} : &job->attempt;
    for (GSList *watcher = record->watchers; watcher; watcher = watcher->next) {
        if (attempt->result_is_dropped)
            outcomes_add_dropped(outcomes, watcher->data);
        else
            outcomes_add(outcomes, watcher->data, record->outcome, attempt->output,
                         attempt->output_size);
    }
    g_slist_free(g_steal_pointer(&record->watchers));
}

void record_end(struct memory *memory, struct record *record, errand_state outcome,
                GArray *outcomes) {
    record->outcome = outcome;
    record->shelf->unfinished--;
    record->shelf->ended[outcome]++;
    tell_watchers(record, outcomes);
    enter_archive(record->awaited ? &memory->awaited : &memory->recent, record);
}

void record_watch(struct record *record, errand_future *future, GArray *outcomes) {
    record->watchers = g_slist_prepend(record->watchers, errand_future_ref(future));
    if (record->outcome != ERRAND_STATE_ANY)
        tell_watchers(record, outcomes);
}

void record_stop_awaiting(struct memory *memory, struct record *record) {
    record->awaited = false;
    if (record->archive == &memory->awaited)
        enter_archive(&memory->recent, record);
}
