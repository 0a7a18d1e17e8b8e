/* Seeded runs of the key lanes against a model: for each key, a counter of finished jobs. */
#include "engine/lanes.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { KEYS = 5, STEPS = 3000, SEEDS = 200 };

struct model {
    GRand *random;
    struct lanes lanes;
    struct job_list ready, on_their_way_back;
    int64_t claimed[KEYS];  /* the next job that the store would hand over */
    int64_t finished[KEYS]; /* the only job that may be ready */
};

static int key_of(const errand_job *job) {
    return job->submitted.key[0] - 'a';
}

static void claim(struct model *model) {
    int key = g_rand_int_range(model->random, 0, KEYS);
    errand_job *job = job_create(
        sizeof(errand_job), NULL,
        &(struct submitted){.payload = "", .size = 0, .key = (char[]){(char)('a' + key), 0}});
    job->due_ms = model->claimed[key]++;
    lanes_enter(&model->lanes, job, &model->ready, &model->on_their_way_back);
}

static void finish_one(struct model *model, enum verdict_kind kind) {
    errand_job *job = job_list_pop(&model->ready);
    if (!job)
        return;
    job->attempt.verdict.kind = kind;
    lanes_leave(&model->lanes, job, &model->ready, &model->on_their_way_back);
    if (verdict_is_final(&job->attempt.verdict)) {
        model->finished[key_of(job)]++;
        job_destroy(job);
    } else {
        job_list_push(&model->on_their_way_back, job);
    }
}

/* What comes back of a key must be its latest jobs, with no gap. */
static void settle(struct model *model) {
    int64_t returned[KEYS] = {0};
    for (const errand_job *job = model->on_their_way_back.first; job; job = job->next)
        returned[key_of(job)]++;
    for (int key = 0; key < KEYS; key++)
        model->claimed[key] -= returned[key];
    for (const errand_job *job = model->on_their_way_back.first; job; job = job->next)
        assert_true(job->due_ms >= model->claimed[key_of(job)]);
    job_list_destroy_jobs(&model->on_their_way_back);
    lanes_reopen(&model->lanes);
}

static bool one_in_four(const errand_job *job, void *random) {
    (void)job;
    return g_rand_int_range(random, 0, 4) == 0;
}

static void step(struct model *model) {
    int choice = g_rand_int_range(model->random, 0, 20);
    if (choice < 10) {
        claim(model);
    } else if (choice < 17) {
        finish_one(model, choice < 16 ? VERDICT_DONE : VERDICT_DEAD);
    } else if (choice == 17) {
        finish_one(model, g_rand_boolean(model->random) ? VERDICT_RETRY : VERDICT_RELEASE);
    } else {
        if (choice == 19)
            lanes_recall(&model->lanes, one_in_four, model->random, &model->on_their_way_back);
        settle(model);
    }
    for (const errand_job *job = model->ready.first; job; job = job->next)
        assert_int_equal(job->due_ms, model->finished[key_of(job)]);
}

static void only_a_keys_next_job_is_ever_ready_and_none_is_lost(void **state) {
    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        struct model model = {.random = g_rand_new_with_seed(seed)};
        lanes_init(&model.lanes);
        for (int i = 0; i < STEPS; i++)
            step(&model);
        settle(&model);
        while (model.ready.first)
            finish_one(&model, VERDICT_DONE);
        assert_memory_equal(model.finished, model.claimed, sizeof model.claimed);
        assert_int_equal(g_hash_table_size(model.lanes.by_key), 0);
        lanes_finish(&model.lanes);
        g_rand_free(model.random);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_keys_next_job_is_ever_ready_and_none_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
