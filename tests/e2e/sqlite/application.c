/* A program that uses the library, and commits for as long as it lives. Its argument says how:
 *
 *   submit    it has one thread, which submits
 *   run       it is a worker inside errand_run(), whose every job submits the next
 *   threads   its own threads submit, and it handles SIGTSTP with errand_suspend() */
#include <errand/errand.h>
#include <errand/suspend.h>

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH = 200 };

static errand *e;

static void submit(size_t count) {
    errand_request requests[BATCH];
    for (size_t i = 0; i < count; i++)
        requests[i] = (errand_request){.queue = "h"};
    if (errand_submit_many(e, requests, count, NULL))
        _exit(EXIT_FAILURE);
}

static void *submit_for_ever(void *unused) {
    for (;;)
        submit(BATCH);
    return unused;
}

static errand_outcome submit_next(errand_job *job, void *context) {
    (void)job;
    (void)context;
    submit(1);
    return ERRAND_DONE;
}

static void on_suspend(int number) {
    (void)number;
    errand_suspend();
}

int main(int argc, char **argv) {
    errand_config *config = errand_config_create();
    if (argc != 2 || errand_config_set(config, "durability", "process") || errand_open(config, &e))
        return EXIT_FAILURE;
    errand_config_destroy(config);
    if (strcmp(argv[1], "run") == 0) {
        submit(BATCH);
        return errand_register(e, "h", submit_next, NULL) || errand_run(e);
    }
    if (strcmp(argv[1], "threads") == 0) {
        sigaction(SIGTSTP, &(struct sigaction){.sa_handler = on_suspend}, NULL);
        pthread_t thread;
        pthread_create(&thread, NULL, submit_for_ever, NULL);
    }
    submit_for_ever(NULL);
}
