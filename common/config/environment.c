/* Reads the ERRAND_ variables, and points out those that only look like one. A user may have
 * variables of their own with this prefix, so that is a warning, and only for a likely mistake. */
#include "config/store.h"
#include "text/format.h"
#include "text/suggest.h"

#include <string.h>
#include <unistd.h>

#define PREFIX "ERRAND_"

/* Each without the prefix. */
static char **known_names(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const struct setting *setting = setting_table; setting->key; setting++)
        if (setting->variable)
            g_strv_builder_add(names, setting->variable + strlen(PREFIX));
    g_strv_builder_add_many(names, "CONFIG", "LOG_LEVEL", "LOG_FORMAT", NULL);
    return g_strv_builder_end(names);
}

/* errand gives these to handlers, and its own tests use the rest. */
static bool is_not_a_setting(const char *name) {
    static const char *const for_handlers[] = {"JOB_ID", "QUEUE", "ATTEMPT", "KEY", NULL};
    return g_strv_contains(for_handlers, name) || g_str_has_prefix(name, "TEST_");
}

/* As Spring would spell a setting that has no variable: HANDLERS_MAIL_TIMEOUT, or MAX_ATTEMPTS. */
static bool names_a_setting(const char *name) {
    g_autofree char *key = usual_spelling(name);
    for (enum scope scope = SCOPE_TOP + 1; scope < SCOPE_COUNT; scope++) {
        g_autofree char *start = g_strdelimit(g_strconcat(scopes[scope].key, "-", NULL), ".", '-');
        if (g_str_has_prefix(key, start))
            return true;
    }
    const struct setting *setting = setting_find(SCOPE_HANDLER, key);
    return setting && setting->type > TYPE_ARGV;
}

static const char *meant_by(const char *variable, const char *const *known) {
    for (const char *const *name = known; *name; name++) {
        g_autofree char *whole = g_strconcat(PREFIX, *name, NULL);
        if (suggest_is_slip(variable, whole))
            return *name;
    }
    if (!g_str_has_prefix(variable, PREFIX))
        return NULL;
    const char *typed = variable + strlen(PREFIX);
    bool is_db = g_str_has_prefix(typed, "DB_") || g_str_has_prefix(typed, "DATABASE");
    /* Short words are all alike: HOME is two edits from MODE. */
    return is_db ? "DB" : strlen(typed) > 4 ? suggest_nearest(typed, known) : NULL;
}

/* NULL if there is nothing to say. */
static char *warning_for(const char *variable, const char *const *known) {
    const char *name = g_str_has_prefix(variable, PREFIX) ? variable + strlen(PREFIX) : "";
    if (g_strv_contains(known, name) || is_not_a_setting(name))
        return NULL;
    g_autofree char *safe = format_safe(variable, -1, ERRAND_NAME_MAX);
    if (*name && names_a_setting(name))
        return g_strdup_printf("%s is not read; use --set, or ${%s} in the config file", safe,
                               safe);
    const char *meant = meant_by(variable, known);
    return meant ? g_strdup_printf("%s is not read (did you mean " PREFIX "%s?)", safe, meant)
                 : NULL;
}

static void warn_of_near_misses(const errand_config *config) {
    g_auto(GStrv) known = known_names();
    for (char **assignment = environ; assignment && *assignment; assignment++) {
        /* Comparing every variable would slow down each start of the producer. */
        if (g_ascii_toupper(**assignment) != *PREFIX)
            continue;
        g_autofree char *variable = g_strndup(*assignment, strcspn(*assignment, "="));
        if (g_hash_table_contains(config->variables.elsewhere, variable) ||
            g_hash_table_contains(config->variables.in_secrets, variable))
            continue;
        g_autofree char *warning = warning_for(variable, (const char *const *)known);
        if (warning)
            config->listener(&(errand_event){.level = ERRAND_LEVEL_WARNING,
                                             .name = "config",
                                             .message = warning},
                             config->listener_context);
    }
}

errand_status errand_config_set_variable(errand_config *config, const char *name,
                                         const char *value) {
    if (!config || !name || !value)
        return errand_fail(ERRAND_INVALID, "a variable needs a config, a name and a value");
    g_hash_table_insert(config->variables.given, g_strdup(name), g_strdup(value));
    return ERRAND_OK;
}

errand_status errand_config_load_environment(errand_config *config) {
    if (!config)
        return errand_fail(ERRAND_INVALID, "there is no config to load the environment into");
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        if (!setting->variable)
            continue;
        struct value value = {.origin = (char *)setting->variable};
        value.text = (char *)variables_get(&config->variables, setting->variable);
        struct place place = {.scope = SCOPE_TOP};
        g_strlcpy(place.key, setting->key, sizeof place.key);
        if (value.text && *value.text && store_set(config, &place, &value) != ERRAND_OK)
            return ERRAND_INVALID;
    }
    if (config->listener && config->listener_level <= ERRAND_LEVEL_WARNING)
        warn_of_near_misses(config);
    return ERRAND_OK;
}
