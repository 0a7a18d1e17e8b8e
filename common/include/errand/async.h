/* Marks a function as asynchronous, as Spring's @Async does.
 *
 *     static ERRAND_ASYNC(send_mail, (int, order), (const char *, address)) {
 *         return deliver(order, address) ? ERRAND_OK : errand_fail(ERRAND_FAILED, "bounced");
 *     }
 *
 *     errand_status status = send_mail(7, "kim@example.com", &future); // or NULL: fire and forget
 *
 * The body is a task: it returns a status and may store its result in `*value`. It takes up to
 * eight (type, name) arguments, none named `value`. They are copied as by assignment, so what a
 * pointer points to must outlive the task. The body has no name of its own, so no call can reach it
 * synchronously. */
#ifndef ERRAND_ASYNC_H
#define ERRAND_ASYNC_H

#include <errand/executor.h>

#include <stdlib.h>

/* The name of the executor for this file's functions. Define it before including this header. */
#ifndef ERRAND_ASYNC_EXECUTOR
#define ERRAND_ASYNC_EXECUTOR "default"
#endif

/* ERRAND_ASYNC(function, (type, name)...) { body } */
#define ERRAND_ASYNC(...) ERRAND_ASYNC_ON(ERRAND_ASYNC_EXECUTOR, __VA_ARGS__)

/* The prototype, for a header: ERRAND_ASYNC_DECLARE(function, (type, name)...); */
#define ERRAND_ASYNC_DECLARE(...)                                                                  \
    errand_status ERRAND_PRIVATE_NAME(, __VA_ARGS__)(                                              \
        ERRAND_PRIVATE_EACH(PARAMETER, __VA_ARGS__) errand_future * *errand_answer)

/* ERRAND_ASYNC_ON("executor", function, (type, name)...) { body } */
/* clang-format off */
#define ERRAND_ASYNC_ON(executor, ...)                                                             \
    ERRAND_ASYNC_DECLARE(__VA_ARGS__);                                                             \
    static errand_status ERRAND_PRIVATE_NAME(errand_body_, __VA_ARGS__)(                           \
        ERRAND_PRIVATE_EACH(PARAMETER, __VA_ARGS__) void **value);                                 \
    struct ERRAND_PRIVATE_NAME(errand_call_, __VA_ARGS__) {                                        \
        ERRAND_PRIVATE_EACH(FIELD, __VA_ARGS__) char errand_end;                                   \
    };                                                                                             \
    static errand_status ERRAND_PRIVATE_NAME(errand_run_, __VA_ARGS__)(void *errand_copy,          \
                                                                       void **errand_value) {      \
        struct ERRAND_PRIVATE_NAME(errand_call_, __VA_ARGS__) *errand_call                         \
            __attribute__((unused)) =                                                              \
                (struct ERRAND_PRIVATE_NAME(errand_call_, __VA_ARGS__) *)errand_copy;              \
        errand_status errand_verdict = ERRAND_PRIVATE_NAME(errand_body_, __VA_ARGS__)(             \
            ERRAND_PRIVATE_EACH(MEMBER, __VA_ARGS__) errand_value);                                \
        free(errand_copy);                                                                         \
        return errand_verdict;                                                                     \
    }                                                                                              \
    ERRAND_ASYNC_DECLARE(__VA_ARGS__) {                                                            \
        struct ERRAND_PRIVATE_NAME(errand_call_, __VA_ARGS__) errand_call = {                      \
            ERRAND_PRIVATE_EACH(ARGUMENT, __VA_ARGS__) 0};                                         \
        return errand_async_submit(executor, ERRAND_PRIVATE_NAME(errand_run_, __VA_ARGS__),        \
                                   &errand_call, sizeof errand_call, errand_answer);               \
    }                                                                                              \
    static errand_status ERRAND_PRIVATE_NAME(errand_body_, __VA_ARGS__)(                           \
        ERRAND_PRIVATE_EACH(PARAMETER, __VA_ARGS__) void **value __attribute__((unused)))
/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif

/* Submits `run` to the named executor with a copy of `arguments`, which `run` must free(). */
ERRAND_API errand_status errand_async_submit(const char *executor, errand_task_fn run,
                                             const void *arguments, size_t size,
                                             errand_future **future);

#ifdef __cplusplus
}
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and declared names */
#define ERRAND_PRIVATE_PARAMETER(type, name) type name,
#define ERRAND_PRIVATE_FIELD(type, name) type name;
#define ERRAND_PRIVATE_MEMBER(type, name) errand_call->name,
#define ERRAND_PRIVATE_ARGUMENT(type, name) name,

#define ERRAND_PRIVATE_NAME(prefix, ...) ERRAND_PRIVATE_JOIN(prefix, __VA_ARGS__, ~)
#define ERRAND_PRIVATE_JOIN(prefix, name, ...) prefix##name

/* Applies ERRAND_PRIVATE_<form> to every argument after the function's name. */
#define ERRAND_PRIVATE_EACH(form, ...)                                                             \
    ERRAND_PRIVATE_PICK(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)                                 \
    (ERRAND_PRIVATE_##form, __VA_ARGS__)
#define ERRAND_PRIVATE_PICK(f, a, b, c, d, e, g, h, i, count, ...) ERRAND_PRIVATE_##count
#define ERRAND_PRIVATE_0(form, f)
#define ERRAND_PRIVATE_1(form, f, a) form a
#define ERRAND_PRIVATE_2(form, f, a, ...) form a ERRAND_PRIVATE_1(form, f, __VA_ARGS__)
#define ERRAND_PRIVATE_3(form, f, a, ...) form a ERRAND_PRIVATE_2(form, f, __VA_ARGS__)
#define ERRAND_PRIVATE_4(form, f, a, ...) form a ERRAND_PRIVATE_3(form, f, __VA_ARGS__)
#define ERRAND_PRIVATE_5(form, f, a, ...) form a ERRAND_PRIVATE_4(form, f, __VA_ARGS__)
#define ERRAND_PRIVATE_6(form, f, a, ...) form a ERRAND_PRIVATE_5(form, f, __VA_ARGS__)
#define ERRAND_PRIVATE_7(form, f, a, ...) form a ERRAND_PRIVATE_6(form, f, __VA_ARGS__)
#define ERRAND_PRIVATE_8(form, f, a, ...) form a ERRAND_PRIVATE_7(form, f, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
