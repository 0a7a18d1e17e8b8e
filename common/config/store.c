#include "config/store.h"

#include "config/webhook.h"

static void entry_destroy(void *data) {
    struct entry *entry = data;
    g_free(entry->name);
    g_free(entry->origin);
    g_hash_table_unref(entry->values);
    g_clear_pointer(&entry->headers, g_ptr_array_unref);
    g_free(entry);
}

struct entry *store_entry(errand_config *config, const struct place *place, const char *origin) {
    struct entry *entry = g_hash_table_lookup(config->by_name[place->scope], place->name);
    if (entry)
        return entry;
    entry = g_new(struct entry, 1);
    *entry = (struct entry){
        .scope = place->scope,
        .name = g_strdup(place->name),
        .origin = g_strdup(origin),
        .values = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)value_destroy),
    };
    g_ptr_array_add(config->entries[place->scope], entry);
    g_hash_table_insert(config->by_name[place->scope], entry->name, entry);
    return entry;
}

errand_status store_set(errand_config *config, const struct place *place,
                        const struct value *value) {
    const struct setting *setting = place_setting(place);
    if (!setting) {
        g_autofree char *choices = place_choices(place);
        errand_fail(ERRAND_INVALID, "this takes keys (%s), not a value", choices);
        return fail_at(value->origin, place);
    }
    g_autofree char *text = value_tidy_text(setting, value);
    const struct value tidy = {text, text ? NULL : value->items, value->origin, value->directory};
    value = &tidy;
    if (value_check(setting, value) != ERRAND_OK)
        return fail_at(value->origin, place);

    struct entry *entry = store_entry(config, place, value->origin);
    entry->is_written = true;
    if (setting->type == TYPE_HEADER) {
        header_set(entry, place->header, value);
        return ERRAND_OK;
    }
    for (const struct setting *other = setting_table; other->key; other++)
        if (setting->rivals != RIVALS_NONE && other->rivals == setting->rivals)
            g_hash_table_remove(entry->values, other);
    g_hash_table_insert(entry->values, (void *)setting, value_copy(setting, value));
    return ERRAND_OK;
}

errand_status store_set_expanded(errand_config *config, const struct place *place,
                                 const struct value *value) {
    const struct setting *setting = place_setting(place);
    g_autofree char *written =
        setting && setting->type != TYPE_ARGV ? value_tidy_text(setting, value) : NULL;
    if (!written)
        return store_set(config, place, value);
    g_autofree char *text = NULL;
    if (expand_variables(&config->variables, written, setting->is_secret, &text) != ERRAND_OK)
        return fail_at(value->origin, place);
    g_autofree char *bare = variables_find_bare(&config->variables, written);
    g_autofree char *path = bare ? place_path(place) : NULL;
    if (bare)
        g_ptr_array_add(config->warnings,
                        g_strdup_printf("%s: $%s stays as it is; for the variable, write ${%s}",
                                        path, bare, bare));
    return store_set(config, place, &(struct value){text, NULL, value->origin, value->directory});
}

errand_config *errand_config_create(void) {
    errand_config *config = g_new0(errand_config, 1);
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        config->entries[scope] = g_ptr_array_new_with_free_func(entry_destroy);
        config->by_name[scope] = g_hash_table_new(g_str_hash, g_str_equal);
    }
    config->paths = g_string_new(NULL);
    config->warnings = g_ptr_array_new_with_free_func(g_free);
    variables_init(&config->variables);
    store_entry(config, &(struct place){.scope = SCOPE_TOP}, NULL);
    store_entry(config, &(struct place){.scope = SCOPE_EXECUTOR, .name = "default"}, NULL);
    return config;
}

void errand_config_destroy(errand_config *config) {
    if (!config)
        return;
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        g_hash_table_unref(config->by_name[scope]);
        g_ptr_array_unref(config->entries[scope]);
    }
    g_string_free(config->paths, TRUE);
    g_ptr_array_unref(config->warnings);
    variables_finish(&config->variables);
    g_free(config);
}

static errand_status set(errand_config *config, const char *key, const struct value *value) {
    if (!config || !key || (!value->text && !value->items))
        return errand_fail(ERRAND_INVALID, "a setting needs a config, a key and a value");
    struct place place = {.scope = SCOPE_TOP};
    errand_status status = place_follow(&place, key);
    return status == ERRAND_OK ? store_set_expanded(config, &place, value) : status;
}

errand_status errand_config_set(errand_config *config, const char *key, const char *value) {
    return set(config, key, &(struct value){.text = (char *)value});
}

errand_status errand_config_set_list(errand_config *config, const char *key,
                                     const char *const *items) {
    return set(config, key, &(struct value){.items = (char **)items});
}

void errand_config_clear_schedules(errand_config *config) {
    if (!config)
        return;
    config->shuns_schedules = true;
    g_hash_table_remove_all(config->by_name[SCOPE_SCHEDULE]);
    g_ptr_array_set_size(config->entries[SCOPE_SCHEDULE], 0);
}

const char *errand_config_get(const errand_config *config, const char *key) {
    struct place place = {.scope = SCOPE_TOP};
    if (!config || !key || place_follow(&place, key) != ERRAND_OK || !place_setting(&place))
        return NULL;
    if (place.scope == SCOPE_HANDLER && place_setting(&place)->is_secret)
        return NULL;
    const struct entry *entry = g_hash_table_lookup(config->by_name[place.scope], place.name);
    return entry_text(entry ? entry : &(struct entry){.scope = place.scope}, place.key);
}

void errand_config_listen(errand_config *config, errand_level level, errand_listener listener,
                          void *context) {
    if (!config)
        return;
    config->listener = listener;
    config->listener_context = context;
    config->listener_level = level;
}
