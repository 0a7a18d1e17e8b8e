#include "backends/memory/lines.h"

struct line {
    GQueue jobs;
    size_t out;           /* taken, and not back yet */
    GSequenceIter *place; /* in `ready` or `timed`; or NULL */
    char *key;
};

static void line_destroy(void *argument) {
    struct line *line = argument;
    g_queue_clear(&line->jobs);
    g_free(line->key);
    g_free(line);
}

void memory_lines_init(struct lines *lines) {
    *lines = (struct lines){
        .ready = g_sequence_new(NULL),
        .timed = g_sequence_new(NULL),
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, line_destroy),
    };
}

static void destroy_if_keyless(void *line, void *unused) {
    (void)unused;
    if (!((struct line *)line)->key)
        line_destroy(line);
}

void memory_lines_finish(struct lines *lines) {
    g_sequence_foreach(lines->ready, destroy_if_keyless, NULL);
    g_sequence_foreach(lines->timed, destroy_if_keyless, NULL);
    g_sequence_free(lines->ready);
    g_sequence_free(lines->timed);
    g_hash_table_unref(lines->by_key);
}

static errand_job *front(const struct line *line) {
    return line->jobs.head->data;
}

static int by_due_time(const void *left, const void *right, void *unused) {
    (void)unused;
    const errand_job *a = front(left), *b = front(right);
    if (record_of(a)->not_before_ms != record_of(b)->not_before_ms)
        return record_of(a)->not_before_ms < record_of(b)->not_before_ms ? -1 : 1;
    return (record_of(a)->number > record_of(b)->number) -
           (record_of(a)->number < record_of(b)->number);
}

static void unschedule(struct line *line) {
    g_clear_pointer(&line->place, g_sequence_remove);
}

/* Puts the line where its front job belongs, or removes it if nothing needs it. */
static void schedule(struct lines *lines, struct line *line) {
    if (line->jobs.length > 0) {
        GSequence *sequence = record_of(front(line))->not_before_ms ? lines->timed : lines->ready;
        if (!line->place)
            line->place = g_sequence_insert_sorted(sequence, line, by_due_time, NULL);
    } else if (!line->key) {
        line_destroy(line);
    } else if (line->out == 0) {
        g_hash_table_remove(lines->by_key, line->key);
    }
}

static struct line *line_of(struct lines *lines, const errand_job *job) {
    struct line *line =
        job->submitted.key ? g_hash_table_lookup(lines->by_key, job->submitted.key) : NULL;
    if (line)
        return line;
    line = g_new0(struct line, 1);
    line->key = g_strdup(job->submitted.key);
    if (line->key)
        g_hash_table_insert(lines->by_key, line->key, line);
    return line;
}

void lines_add(struct lines *lines, errand_job *job) {
    struct line *line = line_of(lines, job);
    g_queue_push_tail(&line->jobs, job);
    schedule(lines, line);
}

static struct line *first_line(GSequence *sequence) {
    GSequenceIter *first = g_sequence_get_begin_iter(sequence);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static int64_t next_timed_ms(const struct lines *lines) {
    const struct line *line = first_line(lines->timed);
    return line ? record_of(front(line))->not_before_ms : INT64_MAX;
}

errand_job *lines_take(struct lines *lines, int64_t now_ms, size_t key_depth) {
    while (next_timed_ms(lines) <= now_ms) {
        struct line *line = first_line(lines->timed);
        unschedule(line);
        record_of(front(line))->not_before_ms = 0;
        schedule(lines, line);
    }
    for (struct line *line; (line = first_line(lines->ready));) {
        unschedule(line);
        if (line->out >= key_depth)
            continue; /* until one of them is back */
        errand_job *job = g_queue_pop_head(&line->jobs);
        line->out++;
        schedule(lines, line);
        return job;
    }
    return NULL;
}

void lines_drop(struct lines *lines, const errand_job *job) {
    struct line *line =
        job->submitted.key ? g_hash_table_lookup(lines->by_key, job->submitted.key) : NULL;
    if (!line)
        return;
    line->out--;
    schedule(lines, line);
}

void lines_put_back(struct lines *lines, errand_job *job) {
    struct line *line = line_of(lines, job);
    line->out -= line->key != NULL;
    unschedule(line);
    g_queue_push_head(&line->jobs, job);
    schedule(lines, line);
}

int64_t lines_next_ms(const struct lines *lines) {
    return first_line(lines->ready) ? 0 : next_timed_ms(lines);
}
