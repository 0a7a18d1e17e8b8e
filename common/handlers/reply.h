/* Tells a reply from whatever else a handler prints. A reply is a JSON object at the end of a line,
 * with an `id` and no member but those below. */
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
    const char *start; /* what the line has before this is not part of it */
    errand_id id;
    struct json_span members[MEMBER_COUNT]; /* `start` is NULL for one that is absent or null */
    bool has_other_member;                  /* then it is no reply, though it may be meant as one */
    bool is_cut;                            /* its last member was too long to be read to its end */
};

/* False unless the line ends in an object with an id. `is_cut` is as a line_reader gives it. */
bool reply_find(struct reply *reply, const char *line, size_t size, bool is_cut);
