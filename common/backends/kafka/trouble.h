/* Passes on what a cluster's clients log, and remembers why they last failed to connect. Any thread
 * may call. */
#pragma once

#include "job/settings.h"

struct trouble *trouble_create(const struct settings *settings);
void trouble_destroy(struct trouble *trouble);

/* From now on, a failure is worth a warning. */
void trouble_start_warning(struct trouble *trouble);
/* A client will never be destroyed, and so may log at any time. */
void trouble_note_leak(struct trouble *trouble);

/* A line of librdkafka's log. */
void trouble_log(struct trouble *trouble, int level, const char *facility, const char *line);

/* Whether a password or certificate has been refused since then, on the steady clock. */
bool trouble_was_turned_away(struct trouble *trouble, int64_t since_ms);
/* The failure that probably still lasts, or NULL. Free it. */
char *trouble_explain(struct trouble *trouble);
