/* Settings, by the names they have in errand.yaml. */
#ifndef ERRAND_CONFIG_H
#define ERRAND_CONFIG_H

#include <errand/event.h>
#include <errand/status.h>

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct errand_config errand_config;

/* Holds the defaults. A later source overrides an earlier one, setting by setting. */
ERRAND_API errand_config *errand_config_create(void);
ERRAND_API void errand_config_destroy(errand_config *config);

ERRAND_API errand_status errand_config_load(errand_config *config, const char *path);
ERRAND_API errand_status errand_config_load_environment(errand_config *config);

/* For example ("mode", "kafka") or ("handlers.mail.max-attempts", "5"). */
ERRAND_API errand_status errand_config_set(errand_config *config, const char *key,
                                           const char *value);

/* For `command` and `process`: the arguments exactly as given, ending with NULL. */
ERRAND_API errand_status errand_config_set_list(errand_config *config, const char *key,
                                                const char *const *items);

/* From now on this config sees the variable as if the environment held it. */
ERRAND_API errand_status errand_config_set_variable(errand_config *config, const char *name,
                                                    const char *value);

/* Drops every schedule, for a process that shares a config but should not carry them. */
ERRAND_API void errand_config_clear_schedules(errand_config *config);

/* The text that a setting was given, else its default if that is fixed, else NULL. A path from a
 * file comes joined to that file's directory. Valid until the config changes. A handler's headers
 * and signing secret cannot be read back. */
ERRAND_API const char *errand_config_get(const errand_config *config, const char *key);

/* Has `listener` told of every event of `level` or above. */
ERRAND_API void errand_config_listen(errand_config *config, errand_level level,
                                     errand_listener listener, void *context);

/* The remaining calls fail as errand_open() would if the settings contradict each other. They
 * touch no store. What a visitor gets is valid during that call. */

/* Visits each setting that is allowed but cannot do what it seems to. `warn` may be NULL. */
typedef void (*errand_warning_visitor)(const char *warning, void *context);
ERRAND_API errand_status errand_config_check(const errand_config *config,
                                             errand_warning_visitor warn, void *context);

/* Also fails if a handler's program or plugin is not on this machine, or its URL is malformed, or
 * in memory mode none has a schedule's queue. */
ERRAND_API errand_status errand_config_check_handlers(const errand_config *config);

typedef struct errand_configured_handler {
    const char *name;
    const char *queue;
    const char *topic; /* or NULL */
    const char *kind;  /* "plugin", "command", "process", "url"; "function" if it names no code */
    const char *executor;
} errand_configured_handler;

typedef void (*errand_configured_handler_visitor)(const errand_configured_handler *handler,
                                                  void *context);
ERRAND_API errand_status errand_config_list_handlers(const errand_config *config,
                                                     errand_configured_handler_visitor visit,
                                                     void *context);

enum { ERRAND_NEXT_RUNS = 3 };

typedef struct errand_configured_schedule {
    const char *name;
    const char *queue;
    const char *cron, *every; /* as written; one of them is NULL */
    const char *zone;
    int64_t next_ms[ERRAND_NEXT_RUNS]; /* Unix times of its next runs */
} errand_configured_schedule;

typedef void (*errand_configured_schedule_visitor)(const errand_configured_schedule *schedule,
                                                   void *context);
ERRAND_API errand_status errand_config_list_schedules(const errand_config *config,
                                                      errand_configured_schedule_visitor visit,
                                                      void *context);

#ifdef __cplusplus
}
#endif

#endif
