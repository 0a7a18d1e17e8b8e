#include "config/build.h"

static enum preset preset_of(const struct entry *entry) {
    struct value value = {.text = (char *)entry_text(entry, "strategy")};
    int preset;
    value_store(setting_find(SCOPE_EXECUTOR, "strategy"), &value, &preset);
    return preset;
}

static errand_executor_options preset_options(enum preset preset) {
    errand_executor_options options = errand_executor_defaults();
    if (preset == PRESET_CACHED)
        return errand_executor_cached(options.max_pool_size);
    if (preset == PRESET_THREAD_PER_TASK)
        return errand_executor_thread_per_task(options.max_pool_size);
    if (preset == PRESET_SYNCHRONOUS)
        options.strategy = ERRAND_STRATEGY_SYNCHRONOUS;
    return options;
}

/* One size given alone must not collide with the other's default. */
static void complete_sizes(const struct entry *entry, errand_executor_options *options) {
    if (!entry_value(entry, "core-pool-size"))
        options->core_pool_size = MIN(options->core_pool_size, options->max_pool_size);
    else if (!entry_value(entry, "max-pool-size") && options->core_pool_size > 0)
        options->max_pool_size = options->core_pool_size;
}

errand_status build_executor(struct settings *settings, const struct entry *entry) {
    struct executor_settings *executor = g_new0(struct executor_settings, 1);
    g_ptr_array_add(settings->executors, executor);
    enum preset preset = preset_of(entry);
    errand_executor_options *options = &executor->options;
    executor->name = g_strdup(entry->name);
    *options = preset_options(preset);
    options->thread_name_prefix = NULL;
    entry_fill(entry, executor);
    executor->is_written = entry->is_written;
    if (!options->thread_name_prefix)
        options->thread_name_prefix = g_strconcat(entry->name, "-", NULL);
    complete_sizes(entry, options);
    executor->rejection_is_set =
        entry_value(entry, "rejection") || options->rejection != ERRAND_REJECT_ABORT;

    if (options->max_pool_size < options->core_pool_size)
        return entry_fail(entry, "max-pool-size", "%d is below core-pool-size, which is %d",
                          options->max_pool_size, options->core_pool_size);
    if (entry_value(entry, "block-timeout") && options->rejection != ERRAND_REJECT_BLOCK)
        return entry_fail(entry, "block-timeout", "it needs \"rejection: block\"");
    if (preset == PRESET_SYNCHRONOUS && settings->mode != MODE_MEMORY)
        return entry_fail(entry, "strategy", "synchronous needs memory mode");
    if (errand_executor_validate(options) != ERRAND_OK)
        return entry_fail(entry, "", "%s", errand_last_error());
    return ERRAND_OK;
}

const struct executor_settings *borrow_executor(struct settings *settings, const char *name) {
    errand_executor *registered;
    if (errand_executor_find(name, &registered) != ERRAND_OK)
        return NULL;
    errand_executor_stats stats;
    errand_executor_get_stats(registered, &stats);

    struct executor_settings *executor = g_new0(struct executor_settings, 1);
    g_ptr_array_add(settings->executors, executor);
    executor->name = g_strdup(name);
    executor->is_borrowed = true;
    executor->options = errand_executor_defaults();
    executor->options.thread_name_prefix = g_strconcat(name, "-", NULL);
    executor->options.core_pool_size = stats.core_pool_size;
    executor->options.max_pool_size = stats.max_pool_size;
    entry_fill(&(struct entry){.scope = SCOPE_EXECUTOR}, executor);
    return executor;
}
