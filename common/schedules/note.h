/* What a store keeps beside a schedule's last tick, so that the next worker can tell whether a tick
 * was missed. It was only if the same rule was in force at the time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { RULE_REMOVED = 0, NOTE_SIZE = 64 };

struct note {
    uint32_t rule;        /* schedule_rule(), or RULE_REMOVED */
    int64_t since_ms;     /* when the rule replaced another; 0 if it replaced none */
    uint32_t identity[2]; /* of the config that holds the schedule; see config/identity.h */
};

void note_write(const struct note *note, char text[NOTE_SIZE]);

/* False if there is no note, as in a store that errand 1.0 wrote. */
bool note_read(const char *text, struct note *note);

/* Whether the schedule came from an earlier or later version of the config with this identity. */
bool note_has_identity(const struct note *note, const uint32_t identity[2]);
