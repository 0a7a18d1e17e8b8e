#include "commands/reloader.h"

#include "cli/log.h"

#include <errand/reload.h>

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

struct reloader {
    const struct cli *cli;
    errand *e;
    struct server *server;
    errand_status (*check)(const struct cli *);
    errand_config *config; /* of the last reload; or NULL */
    pthread_t thread;
    atomic_bool is_stopping;
};

static sem_t wanted;

static void on_hangup(G_GNUC_UNUSED int number) {
    int saved_errno = errno;
    sem_post(&wanted);
    errno = saved_errno;
}

void reloader_catch_signal(void) {
    sem_init(&wanted, 0, 0);
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_hangup, .sa_flags = SA_RESTART}, NULL);
}

static errand_status apply(struct reloader *reloader, errand_config *config) {
    struct cli fresh = *reloader->cli;
    fresh.config = config;
    if (g_strcmp0(errand_config_get(config, "http.address"),
                  errand_config_get(reloader->cli->config, "http.address")) != 0)
        return errand_fail(ERRAND_INVALID, "a change of http.address needs a restart");
    errand_status status = reloader->check(&fresh);
    return status ? status : errand_reload(reloader->e, config);
}

static void reload(struct reloader *reloader) {
    errand_config *config = NULL;
    if (cli_reload_config(reloader->cli, &config) || apply(reloader, config)) {
        log_message(ERRAND_LEVEL_ERROR, "reload", "%s; going on with the old config",
                    errand_last_error());
    } else if (reloader->server && server_set_config(reloader->server, config)) {
        log_message(ERRAND_LEVEL_ERROR, "reload", "%s; HTTP goes on with the old config",
                    errand_last_error());
    } else {
        errand_config_destroy(reloader->config);
        reloader->config = g_steal_pointer(&config);
        log_message(ERRAND_LEVEL_INFO, "reload", "running on the new config");
    }
    errand_config_destroy(config);
}

static void *run(void *argument) {
    struct reloader *reloader = argument;
    for (;;) {
        if (sem_wait(&wanted) != 0)
            continue;
        while (sem_trywait(&wanted) == 0)
            continue; /* one reload answers them all */
        if (reloader->is_stopping)
            return NULL;
        reload(reloader);
    }
}

errand_status reloader_start(const struct cli *cli, errand *e, struct server *server,
                             errand_status (*check)(const struct cli *), struct reloader **out) {
    struct reloader *reloader = g_new(struct reloader, 1);
    *reloader = (struct reloader){cli, e, server, .check = check};
    int error = pthread_create(&reloader->thread, NULL, run, reloader);
    if (error) {
        g_free(reloader);
        return errand_fail(ERRAND_UNAVAILABLE, "cannot start a thread: %s", strerror(error));
    }
    *out = reloader;
    return ERRAND_OK;
}

errand_config *reloader_stop(struct reloader *reloader) {
    if (!reloader)
        return NULL;
    reloader->is_stopping = true;
    sem_post(&wanted);
    pthread_join(reloader->thread, NULL);
    errand_config *config = reloader->config;
    g_free(reloader);
    return config;
}
