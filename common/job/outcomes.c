#include "job/outcomes.h"

#include <string.h>

struct outcome {
    errand_future *future;
    errand_state state;
    char *output;
    size_t size;
    bool is_dropped;
};

GArray *outcomes_create(void) {
    return g_array_new(false, false, sizeof(struct outcome));
}

void outcomes_add(GArray *outcomes, errand_future *future, errand_state state, const char *output,
                  size_t size) {
    struct outcome outcome = {future, state, g_memdup2(output, size), size, false};
    g_array_append_val(outcomes, outcome);
}

void outcomes_add_dropped(GArray *outcomes, errand_future *future) {
    struct outcome outcome = {future, ERRAND_STATE_DONE, .is_dropped = true};
    g_array_append_val(outcomes, outcome);
}

static errand_result *result_create(const char *data, size_t size) {
    errand_result *result = g_malloc0(sizeof *result + size + 1);
    *result = (errand_result){(char *)(result + 1), size};
    if (size > 0)
        memcpy(result + 1, data, size);
    return result;
}

static void resolve(const struct outcome *outcome) {
    errand_future *future = outcome->future;
    if (outcome->is_dropped) {
        g_autofree char *error = g_strdup_printf(
            "the job is done, but its result was over the limit of %d bytes and was not kept",
            ERRAND_RESULT_MAX);
        errand_future_fail(future, ERRAND_TOO_LARGE, error);
    } else if (outcome->state == ERRAND_STATE_DONE) {
        errand_future_complete(future, result_create(outcome->output, outcome->size), g_free);
    } else if (outcome->state == ERRAND_STATE_DEAD) {
        g_autofree char *error = g_strndup(outcome->output ? outcome->output : "", outcome->size);
        errand_future_fail(future, ERRAND_FAILED, error);
    } else if (outcome->state == ERRAND_STATE_CANCELLED) {
        errand_future_fail(future, ERRAND_CANCELLED, "the job was cancelled");
    } else {
        errand_future_fail(future, ERRAND_NOT_FOUND,
                           "the handler has no such job, or no longer keeps it");
    }
}

void outcomes_deliver(GArray *outcomes) {
    for (guint i = 0; i < outcomes->len; i++) {
        struct outcome *outcome = &g_array_index(outcomes, struct outcome, i);
        resolve(outcome);
        errand_future_unref(outcome->future);
        g_free(outcome->output);
    }
    g_array_unref(outcomes);
}
