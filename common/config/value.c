#include "config/value.h"

#include "config/place.h"
#include "config/webhook.h"
#include "job/names.h"
#include "text/format.h"
#include "text/parse.h"

#include <string.h>

enum { TOPIC_MAX = 249 }; /* Kafka's limit */

char *value_tidy_text(const struct setting *setting, const struct value *value) {
    if (!value->text)
        return setting->type == TYPE_BROKERS ? g_strjoinv(",", value->items) : NULL;
    bool is_exact =
        setting->type == TYPE_TEXT || setting->type == TYPE_PATH || setting->type == TYPE_ARGV;
    return is_exact ? g_strdup(value->text) : g_strstrip(g_strdup(value->text));
}

static char *usual_text(const struct setting *setting, const struct value *value) {
    if (setting->type == TYPE_CHOICE)
        return usual_spelling(value->text);
    return setting->type == TYPE_PATH ? path_from(value->directory, value->text)
                                      : g_strdup(value->text);
}

struct value *value_copy(const struct setting *setting, const struct value *value) {
    struct value *copy = g_new(struct value, 1);
    *copy = (struct value){usual_text(setting, value), g_strdupv(value->items),
                           g_strdup(value->origin), g_strdup(value->directory)};
    return copy;
}

void value_destroy(struct value *value) {
    if (!value)
        return;
    g_free(value->text);
    g_strfreev(value->items);
    g_free(value->origin);
    g_free(value->directory);
    g_free(value);
}

char *path_from(const char *directory, const char *path) {
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    if (!directory || g_path_is_absolute(path))
        return g_strdup(path);
    return g_build_filename(directory, g_str_has_prefix(path, "./") ? path + 2 : path, NULL);
}

static errand_status check_topic(const char *text) {
    size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-");
    if (!text[length] && length <= TOPIC_MAX)
        return ERRAND_OK;
    g_autofree char *quoted = format_quoted(text);
    return errand_fail(ERRAND_INVALID, "%s is not up to %d letters, digits, '.', '_' and '-'",
                       quoted, TOPIC_MAX);
}

static errand_status check_path(const char *text) {
    if (strpbrk(text, "\r\n"))
        return errand_fail(ERRAND_INVALID, "the path has a line break in it");
    if (strcmp(text, ":memory:") == 0)
        return errand_fail(ERRAND_INVALID, "it must be a file; for none, use \"mode: memory\"");
    if (strstr(text, "://") || g_str_has_prefix(text, "jdbc:"))
        return errand_fail(ERRAND_INVALID, "it must be the path of a file, not a URL");
    return ERRAND_OK;
}

static errand_status check_brokers(const char *text) {
    bool is_bracketed = *text == '[' && g_str_has_suffix(text, "]") && strpbrk(text, ",.");
    if (strpbrk(text, ";\"'") || is_bracketed)
        return errand_fail(ERRAND_INVALID, "write the brokers as host:port,host:port");
    return ERRAND_OK;
}

static errand_status check_text(const struct setting *setting, const char *text) {
    if (setting->type == TYPE_NAME)
        return name_check(strcmp(setting->key, "uses") == 0 ? "resource" : setting->key, text);
    if (setting->type == TYPE_TOPIC)
        return check_topic(text);
    if (setting->type == TYPE_PATH)
        return check_path(text);
    if (setting->type == TYPE_BROKERS)
        return check_brokers(text);
    if (setting->type == TYPE_HEADER)
        return header_check_value(text);
    const char *scheme = setting->type == TYPE_URL ? g_uri_peek_scheme(text) : "http";
    if (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)
        return errand_fail(ERRAND_INVALID, "it must start with http:// or https://");
    return ERRAND_OK;
}

/* A command line in one string is split at spaces and quotes. No shell will see it, so what only a
 * shell understands would reach the program as an argument. */
static errand_status split_command(const char *text, char ***out) {
    static const char *const operators[] = {"|", "||", "&&", ";",    "&",
                                            "<", ">",  ">>", "2>&1", NULL};
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, NULL))
        return errand_fail(ERRAND_INVALID, "it is blank, or a quote is not closed");
    if (*words[0] == '[' && words[0][1])
        return errand_fail(ERRAND_INVALID, "this is one string, so write it without the [ and ]");
    for (char **word = words; *word; word++)
        if (g_strv_contains(operators, *word))
            return errand_fail(ERRAND_INVALID, "\"%s\" needs a shell: write [sh, -c, '...']",
                               *word);
    *out = g_steal_pointer(&words);
    return ERRAND_OK;
}

static errand_status convert_argv(const struct value *value, char ***out) {
    if (value->text)
        return split_command(value->text, out);
    if (!value->items[0] || !*value->items[0])
        return errand_fail(ERRAND_INVALID, "it names no program");
    *out = g_strdupv(value->items);
    return ERRAND_OK;
}

static errand_status convert_integer(const struct setting *setting, const char *text, int *out) {
    bool may_be_unbounded = setting->type == TYPE_CAPACITY;
    int64_t number = ERRAND_UNBOUNDED;
    if (!(may_be_unbounded &&
          (g_ascii_strcasecmp(text, "unbounded") == 0 || strcmp(text, "-1") == 0)) &&
        parse_integer(text, setting->min, setting->max, &number) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "%s%s", errand_last_error(),
                           may_be_unbounded ? ", or \"unbounded\"" : "");
    *out = (int)number;
    return ERRAND_OK;
}

static errand_status convert_duration(const struct setting *setting, const char *text,
                                      int64_t *out) {
    errand_status status = parse_duration(text, out);
    if (status == ERRAND_OK && *out < setting->min)
        return errand_fail(ERRAND_INVALID, "it must be longer than zero");
    return status;
}

static errand_status convert_bytes(const char *text, int64_t *out) {
    *out = INT64_MAX;
    if (g_ascii_strcasecmp(text, "unbounded") != 0 && parse_size(text, out) != ERRAND_OK)
        return errand_fail(ERRAND_INVALID, "%s, or \"unbounded\"", errand_last_error());
    return *out > 0 ? ERRAND_OK
                    : errand_fail(ERRAND_INVALID, "it must be above zero, or \"unbounded\"");
}

static errand_status convert_choice(const struct setting *setting, const char *text, int *out) {
    g_autofree char *usual = usual_spelling(text);
    return parse_choice(setting->key, g_strv_contains(setting->choices, usual) ? usual : text,
                        setting->choices, out);
}

static errand_status convert(const struct setting *setting, const struct value *value,
                             void *field) {
    const char *text = value->text;
    struct rate *rate = field;
    switch (setting->type) {
    case TYPE_ARGV:
        return convert_argv(value, field);
    case TYPE_BOOLEAN:
        return parse_boolean(text, field);
    case TYPE_CHOICE:
        return convert_choice(setting, text, field);
    case TYPE_INTEGER:
    case TYPE_CAPACITY:
        return convert_integer(setting, text, field);
    case TYPE_DURATION:
        return convert_duration(setting, text, field);
    case TYPE_RATE:
        return parse_rate(text, &rate->count, &rate->per_ms);
    case TYPE_BYTES:
        return convert_bytes(text, field);
    case TYPE_SIGNING_KEY:
        return signing_key_decode(text, field);
    default:
        *(char **)field = g_strdup(text);
        return ERRAND_OK;
    }
}

errand_status value_check(const struct setting *setting, const struct value *value) {
    if (!value->text && setting->type != TYPE_ARGV)
        return errand_fail(ERRAND_INVALID, "it takes one value, not a list");
    if (value->text && !*value->text && setting->type != TYPE_TEXT)
        return errand_fail(ERRAND_INVALID, "it is empty");
    if (setting->type < TYPE_ARGV)
        return check_text(setting, value->text);

    union {
        char **argv;
        GBytes *key;
        struct rate largest;
    } scratch = {0};
    errand_status status = convert(setting, value, &scratch);
    if (setting->type == TYPE_ARGV)
        g_strfreev(scratch.argv);
    if (setting->type == TYPE_SIGNING_KEY)
        g_bytes_unref(scratch.key);
    return status;
}

void value_store(const struct setting *setting, const struct value *value, void *field) {
    errand_status status = convert(setting, value, field);
    g_assert(status == ERRAND_OK);
}
