/* Calls the application's listener on a thread of its own, so that a listener that is stuck, as on
 * a log that nobody reads, holds up no job. Events wait in a queue of bounded size. When that stays
 * full they are dropped, and the listener is told how many. */
#pragma once

#include "job/settings.h"

struct reporter;

/* Takes the place of the settings' listener. NULL if they have none, which the rest accept. */
struct reporter *reporter_create(struct settings *settings);

/* Waits until the listener has had every event so far, or has stopped taking them. */
void reporter_flush(struct reporter *reporter);

/* Flushes, and from then on drops every event. No call of the listener begins afterwards. */
void reporter_close(struct reporter *reporter);

/* Closes it first. */
void reporter_destroy(struct reporter *reporter);
