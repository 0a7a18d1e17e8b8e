/* Makes a handler's waiting jobs ready, a bounded number in each transaction. */
#include "backends/sqlite/worker/worker.h"

enum { STEP_SPANS = 500 };

int64_t promote_due(struct change *change, int64_t handler, enum span_state state) {
    struct span span;
    for (int i = 0; span_first(change->db, handler, state, 0, INT64_MAX, &span); i++) {
        if (span.rank > change->now_ms || change_has_done_enough(change, i, STEP_SPANS))
            return span.rank;
        span_set(change, &span, span_as_ready(span));
    }
    return INT64_MAX;
}

bool promote_suspects(struct change *change, int64_t handler) {
    struct span span;
    for (int i = 0; span_first(change->db, handler, SPAN_SUSPECT, INT64_MIN, INT64_MAX, &span);
         i++) {
        if (change_has_done_enough(change, i, STEP_SPANS))
            return false;
        struct span acquitted = span;
        acquitted.suspicions = acquitted.crashes = 0;
        span_set(change, &span, span_as_ready(acquitted));
    }
    return true;
}
