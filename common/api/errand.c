/* Opening, running and closing. */
#include "api/handle.h"
#include "api/outbox.h"
#include "backends/backends.h"
#include "backends/sqlite/file/suspension.h"
#include "config/config.h"

#include <pthread.h>

static atomic_uint forks;

static void count_fork(void) {
    forks++;
}

static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

errand_status handle_check(const errand *e) {
    if (!e)
        return errand_fail(ERRAND_INVALID, "errand is not open");
    if (e->forks != forks)
        return errand_fail(ERRAND_CLOSED,
                           "errand was opened before this process was forked; open it afterwards");
    return ERRAND_OK;
}

const char *errand_version(void) {
    return ERRAND_VERSION;
}

static void destroy(errand *e) {
    outbox_close(e->outbox);
    if (e->backend)
        e->backend->ops->close(e->backend);
    /* A handler that is stuck may yet report something, so then all that it could touch stays. */
    if (engine_destroy(e->engine)) {
        reporter_destroy(e->reporter);
        g_ptr_array_unref(e->generations);
    } else {
        reporter_close(e->reporter);
    }
    g_ptr_array_unref(e->registered);
    g_free(e);
}

errand_status errand_open(const errand_config *config, errand **out) {
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    pthread_once(&watching, watch_for_forks);
    if (!out)
        return errand_fail(ERRAND_INVALID, "errand_open() needs somewhere to put the handle");
    struct settings *settings;
    errand_status status = settings_create(config, &settings);
    if (status)
        return status;

    errand *e = g_new(errand, 1);
    *e = (errand){.settings = settings,
                  .engine = engine_create(settings),
                  .forks = forks,
                  .reporter = reporter_create(settings),
                  .generations = g_ptr_array_new_with_free_func((GDestroyNotify)settings_destroy),
                  .registered = g_ptr_array_new(),
                  .reload_lock = PTHREAD_MUTEX_INITIALIZER};
    g_ptr_array_add(e->generations, settings);
    status = backend_open(settings, engine_host(e->engine), &e->backend);
    if (!status)
        status = engine_open(e->engine, e->backend);
    if (!status && settings->mode == MODE_KAFKA && settings->kafka.outbox)
        status = outbox_open(e->backend, &e->outbox);
    if (!status) {
        *out = e;
        return ERRAND_OK;
    }
    g_autofree char *error = g_strdup(errand_last_error());
    destroy(e);
    return errand_fail(status, "%s", error);
}

errand_status errand_close(errand *e) {
    if (!e)
        return ERRAND_OK;
    errand_status status = handle_check(e);
    if (status)
        return status;
    status = engine_shutdown(e->engine);
    g_autofree char *error = status ? g_strdup(errand_last_error()) : NULL;
    destroy(e);
    return status ? errand_fail(status, "%s", error) : ERRAND_OK;
}

errand_status errand_start(errand *e) {
    errand_status status = handle_check(e);
    if (!status)
        status = engine_start(e->engine);
    return status || !e->outbox ? status : outbox_start_relay(e->outbox);
}

static void await_emptiness(errand *e) {
    enum { OUTBOX_RECHECK_US = 20000 };
    do {
        while (!e->stopped && !outbox_is_empty(e->outbox))
            g_usleep(OUTBOX_RECHECK_US);
        engine_wait(e->engine, true);
    } while (!e->stopped && !outbox_is_empty(e->outbox));
    if (!e->stopped)
        engine_report_leftovers(e->engine);
    reporter_flush(e->reporter);
}

static errand_status run(errand *e, bool until_empty) {
    errand_status status = errand_start(e);
    if (status)
        return status;
    struct suspension_watch watch;
    suspension_watch_begin(&watch);
    if (until_empty)
        await_emptiness(e);
    else
        engine_wait(e->engine, false);
    suspension_watch_end(&watch);
    return ERRAND_OK;
}

errand_status errand_run(errand *e) {
    return run(e, false);
}

errand_status errand_run_until_empty(errand *e) {
    return run(e, true);
}

void errand_stop(errand *e) {
    if (!e)
        return;
    e->stopped = true;
    engine_interrupt(e->engine);
}
