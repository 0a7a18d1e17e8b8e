/* Which handlers the engine has, with what code and on which pools. */
#pragma once

#include "engine/state.h"

struct station *layout_find(const struct engine *engine, const char *name); /* or NULL */

/* A station that is in none of the engine's lists, and has no settings or code yet. */
struct station *station_create(struct engine *engine, const struct handler_settings *handler);
void station_destroy(void *argument);

/* Makes the back end's handlers those of `stations`. Without the lock, and not during a round. */
errand_status layout_subscribe(struct engine *engine, const GPtrArray *stations);

/* The rest need the engine's lock, once it has started. */

/* Gives it these settings, whose pool must exist, and `runner` unless that is all zero. */
void station_configure(struct station *station, const struct handler_settings *settings,
                       struct runner runner);

/* Takes it out of its pool and out of the engine. */
void station_remove(struct station *station);

/* For code that has no call and will get none. */
void code_dispose(struct engine *engine, struct code *code);
