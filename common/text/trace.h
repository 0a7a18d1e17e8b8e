/* W3C Trace Context (https://www.w3.org/TR/trace-context/): what is accepted, and what is handed
 * on. What comes out is printable ASCII, so it is safe in a header and in the environment. */
#pragma once

#include <errand/job.h>

enum { TRACEPARENT_LENGTH = 55 };

/* What is wrong with it, to follow "the traceparent"; NULL if it is valid. */
const char *traceparent_fault(const char *text);

/* Room for a trace context that had to be rewritten. It need not be initialized. */
struct trace_room {
    char parent[TRACEPARENT_LENGTH + 1];
    char state[ERRAND_TRACESTATE_MAX + 1];
};

/* Makes the two texts, each of which may be NULL, fit to hand on. One that is fit already stays
 * where it is; any other becomes NULL or points into `room`.
 *
 * An invalid traceparent is dropped, and its tracestate with it. One of a later version becomes
 * version 00. A tracestate loses its malformed and repeated members, and is cut by whole members.
 */
void trace_normalize(const char **parent, const char **state, struct trace_room *room);
