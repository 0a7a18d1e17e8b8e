/* Every setting: its key, its type, its default and where it goes. */
#pragma once

#include "job/settings.h"

/* All scopes but the first hold entries that the user names. */
enum scope {
    SCOPE_TOP,
    SCOPE_PROPERTY,
    SCOPE_EXECUTOR,
    SCOPE_RESOURCE,
    SCOPE_HANDLER,
    SCOPE_SCHEDULE,
    SCOPE_COUNT
};

enum type {
    TYPE_TEXT, /* may be empty */
    TYPE_WORD, /* may not */
    TYPE_PATH,
    TYPE_NAME,
    TYPE_TOPIC,
    TYPE_URL,
    TYPE_BROKERS, /* separated by commas, or a list */
    TYPE_HEADER,  /* one for each name that follows its key */
    TYPE_ARGV,    /* the types before this one are strings */
    TYPE_BOOLEAN,
    TYPE_CHOICE,
    TYPE_INTEGER,
    TYPE_CAPACITY, /* an integer, or "unbounded" */
    TYPE_DURATION,
    TYPE_RATE,
    TYPE_BYTES, /* a size, or "unbounded" */
    TYPE_SIGNING_KEY,
};

/* An entry has at most one setting of each group. */
enum rivals {
    RIVALS_NONE,
    RIVALS_CODE,
    RIVALS_SOURCE,
    RIVALS_TIMING,
};

struct setting {
    enum scope scope;
    enum type type;
    const char *key;      /* within its entry; "" if the entry is a single value */
    ptrdiff_t offset;     /* in its scope's struct, or NO_FIELD */
    const char *fallback; /* NULL if there is no default, or it depends on other settings */
    int min, max;         /* of an integer; `min` also of a duration, in ms */
    const char *const *choices;
    enum rivals rivals;
    const char *variable; /* in the environment */
    bool is_secret;
};

enum { NO_FIELD = -1 };

/* The choices of an executor's `strategy`. */
enum preset {
    PRESET_POOL,
    PRESET_CACHED,
    PRESET_THREAD_PER_TASK,
    PRESET_SYNCHRONOUS,
};

struct scope_info {
    const char *key;  /* "handlers" */
    const char *noun; /* "handler" */
};

extern const struct scope_info scopes[SCOPE_COUNT];
extern const struct setting setting_table[]; /* ends with a NULL key */

/* NULL if there is none. */
const struct setting *setting_find(enum scope scope, const char *key);
