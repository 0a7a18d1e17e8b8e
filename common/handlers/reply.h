/* Tells a reply from whatever else a handler prints. A reply is a JSON object with an `id`. Other
 * text may share its line, since a print that has no line break, or another thread's, can land
 * there. */
#pragma once

#include "text/json.h"

#include <errand/errand.h>

/* Of the outcomes, the first that a reply has is the one that counts. */
enum member {
    MEMBER_GIVE_UP,
    MEMBER_RETRY_AFTER,
    MEMBER_ERROR,
    MEMBER_RESULT,
    MEMBER_RESULT_BASE64,
    MEMBER_PROGRESS,
    MEMBER_NOTE,
    MEMBER_ID,
    MEMBER_COUNT
};

struct reply {
    const char *start, *end; /* within its line */
    errand_id id;
    struct json_span members[MEMBER_COUNT]; /* `start` is NULL for one that is absent or null */
    bool has_other_member;
    bool has_log_member; /* such as `level`, which marks a structured log's line */
    bool is_cut;         /* its last member was too long to be read to its end */
};

/* False unless the line has an object with an id. `is_cut` is as a line_reader gives it. */
bool reply_find(struct reply *reply, const char *line, size_t size, bool is_cut);

/* False for one that may only be telling of its job: an echo of it, or a log's line. */
bool reply_is_meant(const struct reply *reply);
