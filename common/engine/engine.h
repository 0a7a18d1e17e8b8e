/* Runs jobs: claim -> lane -> call -> decide -> settle, the same in every mode. */
#pragma once

#include "job/backend.h"
#include "job/runner.h"
#include "loop/loop.h"

struct engine;

struct engine *engine_create(const struct settings *settings);

/* What the back end is opened with, and what isolated runners are. */
struct backend_host engine_host(struct engine *engine);
struct loop *engine_loop(const struct engine *engine);

/* Gives it its back end, and makes the executors that the config names. */
errand_status engine_open(struct engine *engine, struct backend *backend);

/* Handlers can be added only before the start. */
errand_status engine_check_unstarted(const struct engine *engine, const char *handler);
bool engine_has_handler(const struct engine *engine, const char *handler);

/* Takes over `runner`, even if it fails. */
errand_status engine_add_handler(struct engine *engine, const struct handler_settings *handler,
                                 struct runner runner);

/* Does nothing if it has started already. After a failure it goes on from where that was. */
errand_status engine_start(struct engine *engine);

/* Stores jobs. In memory mode they must first find room: see admission.c. */
errand_status engine_submit(struct engine *engine, const struct submission *submission);

/* A handler as it is to be from now on. */
struct wanted_handler {
    const struct handler_settings *settings;
    struct runner runner; /* all zero to keep the one that it has */
};

/* Changes to these handlers and to the executors, resources and schedules of `settings`, all or not
 * at all. Calls under way end as they began. Even if it fails, it takes over the runners, and the
 * settings must stay until the end. */
errand_status engine_reload(struct engine *engine, const struct settings *settings,
                            const struct wanted_handler *handlers, size_t count);

/* For a runner that was opened and never handed over. */
void engine_discard_runner(struct engine *engine, struct runner runner);

/* Blocks until engine_interrupt(), or until there is nothing to do for a while if `until_empty`. */
void engine_wait(struct engine *engine, bool until_empty);
/* After that, tells the listener which jobs it did not wait for. */
void engine_report_leftovers(struct engine *engine);
void engine_interrupt(struct engine *engine); /* safe in a signal handler */

/* Drains, settles, and leaves the back end alone from then on. */
errand_status engine_shutdown(struct engine *engine);

/* False if a handler has still not returned: then nothing is freed, and the settings must stay. */
bool engine_destroy(struct engine *engine);

void engine_list_executors(struct engine *engine, errand_executor_visitor visit, void *context);
void engine_list_metrics(struct engine *engine, errand_metrics_visitor visit, void *context);
