/* GOption alone would read "--wait QUEUE" as a value, "-hello" as -h, and refuse "-j8" and "-5".
 * So it gets only flags that it knows, each spelled as --name or --name=value. */
#include "cli/flags.h"

#include "text/format.h"
#include "text/suggest.h"

#include <string.h>

static const GOptionEntry help[] = {
    {.long_name = "help", .short_name = 'h', .arg = G_OPTION_ARG_NONE},
    {0},
};

static void add_entries(GPtrArray *known, const GOptionEntry *entries) {
    for (; entries && entries->long_name; entries++)
        g_ptr_array_add(known, (void *)entries);
}

static bool takes_value(const GOptionEntry *entry) {
    return entry->arg != G_OPTION_ARG_NONE && !(entry->flags & G_OPTION_FLAG_NO_ARG);
}

static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] && !g_ascii_isdigit(word[1]);
}

/* Sets `value` to what is attached to the flag, or NULL. */
static bool spells(const char *word, const GOptionEntry *entry, const char **value) {
    if (word[1] == entry->short_name) {
        *value = word[2] ? word + 2 : NULL;
        return !*value || (takes_value(entry) && g_ascii_isdigit(**value));
    }
    if (word[1] != '-' || !g_str_has_prefix(word + 2, entry->long_name))
        return false;
    const char *rest = word + 2 + strlen(entry->long_name);
    *value = *rest ? rest + 1 : NULL;
    return !*rest || *rest == '=';
}

static errand_status refuse_unknown(const GPtrArray *known, const char *word) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < known->len; i++) {
        const GOptionEntry *entry = known->pdata[i];
        g_ptr_array_add(names, g_strconcat("--", entry->long_name, NULL));
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *name = g_strndup(word, strcspn(word, "=")); /* its value may be a secret */
    g_autofree char *quoted = format_quoted(name);
    g_autofree char *hint = suggest_hint(name, (const char *const *)names->pdata);
    return errand_fail(ERRAND_INVALID, "unknown flag %s%s; see --help", quoted, hint);
}

/* GOption would keep the last value and drop the others, so that "--from a --from b" lost a file.
 * The shared flags are settings, where a later one may override an earlier one, as in an alias. */
static errand_status check_given_once(const GOptionEntry *entry, char **flags) {
    g_autofree char *start = g_strconcat("--", entry->long_name, "=", NULL);
    const char *first = NULL;
    if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY || entry->arg == G_OPTION_ARG_STRING_ARRAY)
        return ERRAND_OK;
    for (; *flags; flags++) {
        if (!g_str_has_prefix(*flags, start))
            continue;
        if (first && strcmp(first, *flags) != 0)
            return errand_fail(ERRAND_INVALID, "--%s is given twice, and takes one value",
                               entry->long_name);
        first = *flags;
    }
    return ERRAND_OK;
}

/* Respells the flag at argv[*at], and moves past its value if that is the next word. */
static errand_status take_flag(const GPtrArray *known, int argc, char **argv, int *at,
                               GStrvBuilder *flags) {
    for (guint i = 0; i < known->len; i++) {
        const GOptionEntry *entry = known->pdata[i];
        const char *value;
        if (!spells(argv[*at], entry, &value))
            continue;
        if (value && !takes_value(entry))
            return errand_fail(ERRAND_INVALID, "--%s takes no value", entry->long_name);
        if (!value && entry->flags & G_OPTION_FLAG_OPTIONAL_ARG) {
            value = "";
        } else if (!value && takes_value(entry)) {
            if (++*at == argc || g_str_has_prefix(argv[*at], "--"))
                return errand_fail(ERRAND_INVALID, "--%s needs a value", entry->long_name);
            value = argv[*at];
        }
        g_autofree char *flag = g_strconcat("--", entry->long_name, value ? "=" : "", value, NULL);
        g_strv_builder_add(flags, flag);
        return ERRAND_OK;
    }
    return refuse_unknown(known, argv[*at]);
}

static errand_status store_flags(const struct cli_spec *spec, const GOptionEntry *shared,
                                 GStrvBuilder *flags) {
    g_autoptr(GOptionContext) context = g_option_context_new(spec->usage);
    g_option_context_set_summary(context, spec->summary);
    g_option_context_set_description(context, spec->examples);
    if (spec->entries)
        g_option_context_add_main_entries(context, spec->entries, NULL);
    g_option_context_add_main_entries(context, shared, NULL);

    g_auto(GStrv) words = g_strv_builder_end(flags);
    for (const GOptionEntry *entry = spec->entries; entry && entry->long_name; entry++)
        if (check_given_once(entry, words) != ERRAND_OK)
            return ERRAND_INVALID;
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &words, &error))
        return errand_fail(ERRAND_INVALID, "%s", error->message);
    return ERRAND_OK;
}

errand_status flags_parse(struct cli *cli, const struct cli_spec *spec, const GOptionEntry *shared,
                          int argc, char **argv) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    add_entries(known, spec->entries);
    add_entries(known, shared);
    add_entries(known, help);

    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add(flags, "errand");
    int at = 1;
    for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
        if (!is_flag(argv[at]))
            g_strv_builder_add(arguments, argv[at]);
        else if (take_flag(known, argc, argv, &at, flags) != ERRAND_OK)
            return ERRAND_INVALID;
    }
    for (int i = at + 1; i < argc; i++)
        g_strv_builder_add(spec->runs_handlers ? command : arguments, argv[i]);

    cli->arguments = g_strv_builder_end(arguments);
    cli->argument_count = (int)g_strv_length(cli->arguments);
    if (spec->runs_handlers && at == argc - 1)
        return errand_fail(ERRAND_INVALID, "a command must follow \"--\"");
    if (spec->runs_handlers && at < argc)
        cli->command = g_strv_builder_end(command);
    return store_flags(spec, shared, flags);
}
