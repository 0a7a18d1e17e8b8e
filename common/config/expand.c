#include "config/expand.h"

#include <glib.h>
#include <string.h>

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

enum {
    NESTING_MAX = 8,
    EXPANDED_MAX = 1 << 20,
};

struct expansion {
    const struct variables *variables;
    GHashTable *used; /* takes the name of each variable that is read */
    GString *out;
};

static errand_status expand(const char *text, const char *end, int depth,
                            const struct expansion *expansion);

/* The brace that closes the one before `text`; NULL if there is none. */
static const char *closing_brace(const char *text, const char *end) {
    for (int open = 1; text < end; text++) {
        open += (*text == '{') - (*text == '}');
        if (open == 0)
            return text;
    }
    return NULL;
}

/* `text` to `end` is "VAR" or "VAR:default". */
static errand_status substitute(const char *text, const char *end, int depth,
                                const struct expansion *expansion) {
    const char *colon = text + strspn(text, NAME_CHARACTERS);
    if (colon == text || (colon != end && *colon != ':'))
        return errand_fail(ERRAND_INVALID, "write a variable as ${NAME} or ${NAME:default}, and a "
                                           "plain \"${\" as \"$${\"");
    g_autofree char *name = g_strndup(text, colon - text);
    if (colon != end && colon[1] == '-' && !g_ascii_isdigit(colon[2]))
        return errand_fail(ERRAND_INVALID, "write ${%s:default}, without the shell's \"-\"", name);

    const char *value = variables_get(expansion->variables, name);
    g_hash_table_add(expansion->used, g_strdup(name));
    if (value)
        g_string_append(expansion->out, value);
    else if (colon == end)
        return errand_fail(ERRAND_INVALID, "the variable %s is not set, and has no default", name);
    return value ? ERRAND_OK : expand(colon + 1, end, depth + 1, expansion);
}

static errand_status expand(const char *text, const char *end, int depth,
                            const struct expansion *expansion) {
    if (depth > NESTING_MAX)
        return errand_fail(ERRAND_INVALID, "defaults are nested more than %d deep", NESTING_MAX);
    GString *out = expansion->out;
    while (text < end) {
        if (strncmp(text, "$${", 3) == 0) {
            g_string_append(out, "${");
            text += 3;
        } else if (strncmp(text, "${", 2) == 0) {
            const char *close = closing_brace(text + 2, end);
            if (!close)
                return errand_fail(ERRAND_INVALID, "a \"${\" is not closed");
            if (substitute(text + 2, close, depth, expansion) != ERRAND_OK)
                return ERRAND_INVALID;
            text = close + 1;
        } else {
            g_string_append_c(out, *text++);
        }
        if (out->len > EXPANDED_MAX)
            return errand_fail(ERRAND_INVALID, "it is over the limit of %d bytes", EXPANDED_MAX);
    }
    return ERRAND_OK;
}

errand_status expand_variables(struct variables *variables, const char *text, bool is_secret,
                               char **out) {
    GString *expanded = g_string_new(NULL);
    const struct expansion expansion = {
        variables, is_secret ? variables->in_secrets : variables->elsewhere, expanded};
    errand_status status = expand(text, text + strlen(text), 0, &expansion);
    char *result = g_string_free(expanded, status != ERRAND_OK);
    if (status == ERRAND_OK)
        *out = result;
    return status;
}

void variables_init(struct variables *variables) {
    variables->given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    variables->in_secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    variables->elsewhere = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void variables_finish(struct variables *variables) {
    g_hash_table_unref(variables->given);
    g_hash_table_unref(variables->in_secrets);
    g_hash_table_unref(variables->elsewhere);
}

const char *variables_get(const struct variables *variables, const char *name) {
    const char *given = g_hash_table_lookup(variables->given, name);
    return given ? given : getenv(name);
}

char *variables_find_bare(const struct variables *variables, const char *text) {
    while ((text = strchr(text, '$'))) {
        text++;
        g_autofree char *name = g_strndup(text, strspn(text, NAME_CHARACTERS));
        if (strlen(name) > 1 && variables_get(variables, name))
            return g_steal_pointer(&name);
    }
    return NULL;
}

/* These describe the machine, and programs need them, even if a header happens to carry one. */
static bool is_common(const char *name) {
    static const char *const names[] = {"HOME",  "HOSTNAME", "LANG", "LOGNAME", "PATH", "PWD",
                                        "SHELL", "TMPDIR",   "TZ",   "USER",    NULL};
    return g_strv_contains(names, name);
}

char **variables_to_hide(const struct variables *variables, char **argv) {
    g_autofree char *line = g_strjoinv(" ", argv);
    g_auto(GStrv) words = g_strsplit(g_strcanon(line, NAME_CHARACTERS, ' '), " ", -1);
    g_autoptr(GStrvBuilder) hidden = g_strv_builder_new();
    GHashTableIter names;
    g_hash_table_iter_init(&names, variables->in_secrets);
    for (void *name; g_hash_table_iter_next(&names, &name, NULL);)
        if (!g_hash_table_contains(variables->elsewhere, name) && !is_common(name) &&
            !g_strv_contains((const char *const *)words, name))
            g_strv_builder_add(hidden, name);
    return g_strv_builder_end(hidden);
}
