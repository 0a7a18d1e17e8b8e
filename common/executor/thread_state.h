/* What the library keeps for each thread, in one place so that one lookup finds it all. */
#ifndef ERRAND_EXECUTOR_THREAD_STATE_H
#define ERRAND_EXECUTOR_THREAD_STATE_H

#include <errand/executor.h>

enum { MESSAGE_MAX = 2048 }; /* holds a job's whole error */

/* The task that a thread is running. Tasks can nest, so whoever sets this restores it. */
struct task_frame {
    errand_executor *executor;
    errand_future *future;
    void (*free_value)(void *);
};

struct thread_state {
    struct task_frame frame;
    struct worker *worker;     /* NULL outside a pool */
    struct magazine *magazine; /* spare futures */
    struct magazine *reserve;  /* a second magazine, either full or empty */
    errand_future *postponed;  /* futures with follow-up work that would nest too deeply */
    void (*on_wait)(bool is_waiting, void *data);
    void *on_wait_data;
    int follow_up_depth;
    bool last_wait_was_long;
    char last_error[MESSAGE_MAX];
};

extern _Thread_local struct thread_state this_thread;

/* The address of this_thread. Hiding its origin stops the compiler from looking it up again at
 * every use, which in a shared library is a call. */
static inline struct thread_state *thread_state(void) {
    struct thread_state *state = &this_thread;
    __asm__("" : "+r"(state));
    return state;
}

#endif
