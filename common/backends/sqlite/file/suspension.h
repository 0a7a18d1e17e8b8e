/* Ctrl-Z must not stop a process while it holds a lock that every other process needs. So a thread
 * blocks SIGTSTP for that time, and errand_suspend() waits until no thread holds such a lock. */
#pragma once

/* The two come in pairs, which may nest. */
void suspension_defer(void);
void suspension_allow(void);
