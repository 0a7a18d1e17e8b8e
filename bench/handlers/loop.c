#include "loop.h"

#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { THREADS_MAX = 2048 };

const char *const loop_payload = "{\"id\":\"1\",\"p\":\"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
                                 "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\"}\n";
static atomic_long calls_left;

bool loop_take_call(void) {
    return calls_left-- > 0;
}

int main(int argc, char **argv) {
    long count = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
    if (count < 1 || count > THREADS_MAX)
        errx(2, "usage: DESTINATION CALLS THREADS");
    calls_left = strtol(argv[2], NULL, 10);
    pthread_t threads[THREADS_MAX];
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, loop_thread, argv[1]))
            errx(1, "cannot start a thread");
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
