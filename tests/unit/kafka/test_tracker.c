/* Seeded runs of the tracker against a model that simply remembers the state of every record. */
#include "backends/kafka/tracker.h"

#include "job/backend.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    SEEDS = 300,
    RECORDS = 400,
    STEPS = 3000,
    NO_LIMIT = 1 << 20,
};

struct record {
    int64_t offset;
    uint64_t key;
    bool finished;      /* as far as the present tracker can know */
    bool ever_finished; /* in any life */
    bool out;           /* claimed or leaving */
    int attempts;
    int64_t due_ms;
};

struct model {
    GRand *random;
    struct record log[RECORDS];
    int64_t end, now_ms;
    size_t key_depth;
    struct tracker tracker;
    GPtrArray *claimed, *leaving;
    int64_t committed_offset;
    char *committed_text;
    bool commit_is_exact;
};

static int roll(struct model *model, int sides) {
    return g_rand_int_range(model->random, 0, sides);
}

static struct record *record_from(struct model *model, int64_t offset) {
    for (struct record *record = model->log; record < model->log + RECORDS; record++)
        if (record->offset >= offset)
            return record;
    return NULL;
}

static void read_one(struct model *model) {
    struct tracker *tracker = &model->tracker;
    const struct record *record = record_from(model, tracker->position);
    if (!record) {
        tracker_pass(tracker, model->end);
    } else if (tracker_wants(tracker, record->offset, record->key)) {
        assert_false(record->finished);
        for (size_t i = 0; i < tracker->holds->len; i++)
            assert_true(kafka_job(g_array_index(tracker->holds, struct hold, i).job)->offset !=
                        record->offset);
        errand_job *job = job_create(sizeof(struct kafka_job), NULL,
                                     &(struct submitted){.payload = "", .size = 0});
        tracker_add(tracker, job, record->key, STAGE_QUEUED, model->now_ms);
    }
}

static void claim_one(struct model *model) {
    chains_wake(&model->tracker.chains, model->now_ms);
    errand_job *job = tracker_claim(&model->tracker, model->key_depth);
    if (!job && model->claimed->len == 0)
        job = tracker_claim_suspect(&model->tracker);
    if (!job)
        return;
    struct record *record = record_from(model, kafka_job(job)->offset);
    assert_false(record->finished || record->out);
    for (const struct record *earlier = model->log; record->key && earlier < record; earlier++)
        assert_true(earlier->key != record->key || earlier->finished || earlier->out);
    assert_true(record->due_ms <= model->now_ms);
    assert_true(job->attempts_spent >= record->attempts);
    record->out = true;
    g_ptr_array_add(model->claimed, job);
}

static void finish(struct model *model, errand_job *job) {
    struct record *record = record_from(model, kafka_job(job)->offset);
    record->finished = record->ever_finished = true;
    record->out = false;
    tracker_remove(&model->tracker, job);
}

static void take_back(struct model *model, errand_job *job, struct verdict verdict) {
    record_from(model, kafka_job(job)->offset)->out = false;
    job->attempt.verdict = verdict;
    tracker_take_back(&model->tracker, job);
}

static uint64_t key_of_claimed(struct model *model, size_t index) {
    return record_from(model, kafka_job(model->claimed->pdata[index])->offset)->key;
}

/* As the engine would: a key's jobs end in order, and a retry brings the later ones back. */
static void settle_one(struct model *model, bool always_done) {
    if (model->claimed->len == 0)
        return;
    size_t index = roll(model, (int)model->claimed->len);
    uint64_t key = key_of_claimed(model, index);
    for (size_t i = index; key && i-- > 0;)
        index = key_of_claimed(model, i) == key ? i : index;
    errand_job *job = g_ptr_array_remove_index(model->claimed, index);
    int choice = always_done ? 0 : roll(model, 10);
    job->attempt.verdict.kind = VERDICT_DONE;
    if (choice < 6) {
        finish(model, job);
        return;
    }
    if (choice < 8) {
        tracker_see_off(&model->tracker, job);
        g_ptr_array_add(model->leaving, job);
        return;
    }
    struct verdict verdict = {VERDICT_RELEASE, 0, 0};
    if (key && choice == 9) {
        struct record *record = record_from(model, kafka_job(job)->offset);
        record->attempts = job->attempts_spent + 1;
        record->due_ms = model->now_ms + roll(model, 20000);
        verdict = (struct verdict){VERDICT_RETRY, record->attempts, record->due_ms};
    }
    take_back(model, job, verdict);
    for (size_t i = model->claimed->len; key && i-- > 0;)
        if (key_of_claimed(model, i) == key)
            take_back(model, g_ptr_array_remove_index(model->claimed, i), (struct verdict){0});
}

static void acknowledge_one(struct model *model) {
    if (model->leaving->len > 0)
        finish(model,
               g_ptr_array_remove_index(model->leaving, roll(model, (int)model->leaving->len)));
}

static void decode_commit(const struct model *model, struct checkpoint *checkpoint) {
    checkpoint_decode(checkpoint, model->committed_offset, model->committed_text,
                      strlen(model->committed_text));
}

static void commit(struct model *model, size_t limit, bool open) {
    struct checkpoint checkpoint;
    tracker_checkpoint(&model->tracker, &checkpoint);
    checkpoint.open = open;
    model->committed_offset = checkpoint_offset(&checkpoint);
    g_free(model->committed_text);
    model->committed_text = checkpoint_encode(&checkpoint, limit);
    assert_in_range(strlen(model->committed_text), 1, limit);
    checkpoint_finish(&checkpoint);

    model->commit_is_exact = limit == NO_LIMIT && model->leaving->len == 0;
    decode_commit(model, &checkpoint);
    for (const struct record *record = model->log; record < model->log + RECORDS; record++) {
        bool finished = checkpoint_is_finished(&checkpoint, record->offset, record->key);
        assert_true(record->finished || !finished);
        if (model->commit_is_exact)
            assert_int_equal(finished, record->finished);
    }
    checkpoint_finish(&checkpoint);
}

static void drop_tracker(struct model *model) {
    tracker_finish(&model->tracker);
    g_ptr_array_set_size(model->claimed, 0);
    g_ptr_array_set_size(model->leaving, 0);
}

/* With `fresh`, the commit is of the present state, and retries must survive. */
static void restart(struct model *model, bool fresh) {
    drop_tracker(model);
    struct checkpoint checkpoint;
    decode_commit(model, &checkpoint);
    tracker_init(&model->tracker, &checkpoint);
    for (struct record *record = model->log; record < model->log + RECORDS; record++) {
        record->finished = checkpoint_is_finished(&checkpoint, record->offset, record->key);
        record->out = false;
        if (!fresh || !model->commit_is_exact)
            record->due_ms = record->attempts = 0;
    }
    checkpoint_finish(&checkpoint);
}

static void step(struct model *model) {
    int choice = roll(model, 200);
    if (choice < 80) {
        read_one(model);
    } else if (choice < 125) {
        claim_one(model);
    } else if (choice < 155) {
        settle_one(model, false);
    } else if (choice < 167) {
        acknowledge_one(model);
    } else if (choice < 177) {
        model->now_ms += roll(model, 700);
    } else if (choice < 182) {
        tracker_shed(&model->tracker, model->now_ms);
    } else if (choice < 190) {
        tracker_reposition(&model->tracker, true);
    } else if (choice < 198) {
        commit(model, roll(model, 2) ? NO_LIMIT : 64 + roll(model, 200), true);
    } else {
        if (choice == 198)
            commit(model, NO_LIMIT, false);
        restart(model, choice == 198);
    }
}

static bool is_idle(const struct tracker *tracker) {
    return tracker->holds->len == 0 && tracker->chains.shed == 0 && !tracker_is_rereading(tracker);
}

static void drain(struct model *model) {
    for (int round = 0; model->tracker.position < model->end || !is_idle(&model->tracker);
         round++) {
        assert_in_range(round, 0, 100 * RECORDS);
        model->now_ms += 1000;
        tracker_reposition(&model->tracker, true);
        read_one(model);
        claim_one(model);
        settle_one(model, true);
        acknowledge_one(model);
    }
}

static void run_seed(uint32_t seed) {
    struct model model = {.random = g_rand_new_with_seed(seed),
                          .now_ms = 1,
                          .claimed = g_ptr_array_new(),
                          .leaving = g_ptr_array_new(),
                          .committed_text = g_strdup("")};
    model.key_depth = 1 + roll(&model, 4);
    int keys = (int[]){0, 1, 3, 10, 200}[seed % 5], keyless_percent = roll(&model, 3) * 25;
    for (struct record *record = model.log; record < model.log + RECORDS; record++) {
        model.end += roll(&model, 10) ? 0 : roll(&model, 20) ? roll(&model, 5) : 50000;
        record->offset = model.end++;
        record->key = keys && roll(&model, 100) >= keyless_percent ? 1 + roll(&model, keys) : 0;
    }
    model.end += roll(&model, 2);
    struct checkpoint start;
    checkpoint_init(&start, 0);
    tracker_init(&model.tracker, &start);
    checkpoint_finish(&start);

    for (int i = 0; i < STEPS; i++)
        step(&model);
    drain(&model);
    for (const struct record *record = model.log; record < model.log + RECORDS; record++)
        assert_true(record->finished && record->ever_finished);
    commit(&model, NO_LIMIT, false);
    assert_int_equal(model.committed_offset, model.end);

    drop_tracker(&model);
    g_ptr_array_unref(model.claimed);
    g_ptr_array_unref(model.leaving);
    g_free(model.committed_text);
    g_rand_free(model.random);
}

static void no_job_is_lost_reordered_early_or_needlessly_repeated(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < SEEDS; seed++)
        run_seed(seed);
}

static void start_empty(struct tracker *tracker) {
    struct checkpoint checkpoint;
    checkpoint_init(&checkpoint, 0);
    tracker_init(tracker, &checkpoint);
    checkpoint_finish(&checkpoint);
}

static void offer(struct tracker *tracker, int64_t offset, uint64_t key, int64_t now_ms) {
    if (tracker_wants(tracker, offset, key))
        tracker_add(tracker,
                    job_create(sizeof(struct kafka_job), NULL,
                               &(struct submitted){.payload = "", .size = 0}),
                    key, STAGE_QUEUED, now_ms);
}

/* Returns the length of the metadata. */
static size_t die_and_restore(struct tracker *tracker) {
    struct checkpoint written, read;
    tracker_checkpoint(tracker, &written);
    written.open = true;
    g_autofree char *text = checkpoint_encode(&written, CHECKPOINT_TEXT_MAX);
    checkpoint_decode(&read, checkpoint_offset(&written), text, strlen(text));
    tracker_finish(tracker);
    tracker_init(tracker, &read);
    checkpoint_finish(&written);
    checkpoint_finish(&read);
    return strlen(text);
}

static void a_blocked_key_takes_little_room_however_many_jobs_it_has(void **state) {
    (void)state;
    struct tracker tracker;
    start_empty(&tracker);
    offer(&tracker, 0, 7, 0);
    errand_job *job = tracker_claim(&tracker, 1);
    job->attempt.verdict = (struct verdict){VERDICT_RETRY, 3, 3600000};
    tracker_take_back(&tracker, job);
    for (int64_t offset = 1; offset < 200000; offset++) {
        offer(&tracker, offset, offset % 2 ? 8 : 7, 0);
        while ((job = tracker_claim(&tracker, 1)))
            tracker_remove(&tracker, job);
        if (tracker.holds->len > 100)
            tracker_shed(&tracker, 0);
        assert_in_range(tracker.holds->len, 1, 100);
    }
    assert_in_range(die_and_restore(&tracker), 1, 64);

    offer(&tracker, 0, 7, 0);
    assert_int_equal(chains_wake(&tracker.chains, 3599999), 3600000);
    assert_null(tracker_claim(&tracker, 1));
    chains_wake(&tracker.chains, 3600000);
    assert_int_equal(tracker_claim(&tracker, 1)->attempts_spent, 3);
    assert_false(tracker_wants(&tracker, 1, 8));
    tracker_finish(&tracker);
}

static void only_a_death_on_trial_is_charged_to_a_job(void **state) {
    (void)state;
    struct tracker tracker;
    start_empty(&tracker);
    for (int deaths = 0; deaths < SUSPECT_AFTER_CRASHES; deaths++) {
        offer(&tracker, 0, 0, 0);
        offer(&tracker, 1, 0, 0);
        assert_non_null(tracker_claim(&tracker, 1));
        assert_non_null(tracker_claim(&tracker, 1));
        die_and_restore(&tracker);
    }
    for (int crashes = 0; crashes <= 3; crashes++) {
        offer(&tracker, 0, 0, 0);
        offer(&tracker, 1, 0, 0);
        assert_null(tracker_claim(&tracker, 1));
        assert_int_equal(tracker.suspects.last->crashes, 0);
        const errand_job *accused = tracker_claim_suspect(&tracker);
        assert_int_equal(kafka_job(accused)->offset, 0);
        assert_int_equal(accused->crashes, crashes);
        die_and_restore(&tracker);
    }
    tracker_finish(&tracker);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_job_is_lost_reordered_early_or_needlessly_repeated),
        cmocka_unit_test(a_blocked_key_takes_little_room_however_many_jobs_it_has),
        cmocka_unit_test(only_a_death_on_trial_is_charged_to_a_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
