#include "config/document.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

struct source {
    const char *path;
    unsigned char *bytes;
    size_t size;
};

struct tally {
    int depth, aliases, documents;
};

static errand_status read_source(struct source *source) {
    FILE *file = fopen(source->path, "re");
    int error = file ? 0 : errno;
    if (file) {
        source->size = fread(source->bytes, 1, DOCUMENT_BYTES_MAX + 1, file);
        error = ferror(file) ? errno : 0;
        fclose(file);
    }
    if (error)
        return errand_fail(ERRAND_INVALID, "cannot read the config %s: %s", source->path,
                           strerror(error));
    if (source->size > DOCUMENT_BYTES_MAX)
        return errand_fail(ERRAND_INVALID, "%s is over the limit of %d bytes for a config",
                           source->path, DOCUMENT_BYTES_MAX);
    return ERRAND_OK;
}

/* The usual causes, which libyaml's own words do not point to. */
static const char *advice_for(const struct source *source, const yaml_parser_t *parser) {
    g_autofree char *text = g_strndup((const char *)source->bytes, source->size);
    const char *line = text;
    for (size_t i = 0; line && i < parser->problem_mark.line; i++)
        line = (line = strchr(line, '\n')) ? line + 1 : NULL;
    if (!line || !parser->problem || parser->error == YAML_READER_ERROR)
        return "";
    const char *end = strchrnul(line, '\n'), *variable = strstr(line, "${");
    if (memchr(line, '\t', strspn(line, " \t")))
        return "; indent with spaces, not tabs";
    if (strstr(parser->problem, "undefined alias") || strstr(parser->problem, "cannot start any") ||
        g_strcmp0(parser->context, "while scanning an alias") == 0)
        return "; put quotes around a value that starts with *, @, % or `, as in \"*/5 * * * *\"";
    if (parser->context && strstr(parser->context, "flow") && variable && variable < end)
        return "; inside {...} or [...], put quotes around a value that has a ${VARIABLE}";
    if (strstr(text, ":\xc2\xa0"))
        return "; a colon in this file is followed by a no-break space instead of a space";
    if (strstr(parser->problem, "mapping values are not allowed"))
        return "; check the indentation, and put quotes around a value that has \": \" in it";
    return "";
}

static errand_status refuse_syntax(const struct source *source, const yaml_parser_t *parser) {
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) /* it has an offset but no mark */
        for (size_t i = 0; i < MIN(parser->problem_offset, source->size); i++)
            line += source->bytes[i] == '\n';
    g_autofree char *context =
        parser->context
            ? g_strdup_printf(" (%s from line %zu)", parser->context, parser->context_mark.line + 1)
            : g_strdup("");
    return errand_fail(ERRAND_INVALID, "%s:%zu: bad YAML: %s%s%s", source->path, line,
                       parser->problem ? parser->problem : "out of memory", context,
                       advice_for(source, parser));
}

static errand_status count_event(struct tally *tally, const yaml_event_t *event) {
    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        tally->documents++;
        break;
    case YAML_ALIAS_EVENT:
        tally->aliases++;
        break;
    case YAML_SCALAR_EVENT:
        tally->aliases += event->data.scalar.anchor != NULL;
        break;
    case YAML_SEQUENCE_START_EVENT:
        tally->aliases += event->data.sequence_start.anchor != NULL;
        tally->depth++;
        break;
    case YAML_MAPPING_START_EVENT:
        tally->aliases += event->data.mapping_start.anchor != NULL;
        tally->depth++;
        break;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        tally->depth--;
        break;
    default:
        break;
    }
    if (tally->documents > 1)
        return errand_fail(ERRAND_INVALID, "a second YAML document starts here; a config is one");
    if (tally->depth > DOCUMENT_DEPTH_MAX)
        return errand_fail(ERRAND_INVALID, "nested deeper than the limit of %d levels",
                           DOCUMENT_DEPTH_MAX);
    if (tally->aliases > DOCUMENT_ALIASES_MAX)
        return errand_fail(ERRAND_INVALID, "over the limit of %d anchors and aliases",
                           DOCUMENT_ALIASES_MAX);
    return ERRAND_OK;
}

/* libyaml has no limits of its own, and takes quadratic time in both depth and anchors. */
static errand_status check_limits(const struct source *source, yaml_parser_t *parser) {
    struct tally tally = {0};
    for (;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return refuse_syntax(source, parser);
        errand_status status = count_event(&tally, &event);
        size_t line = event.start_mark.line + 1;
        gboolean is_last = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
        if (status != ERRAND_OK)
            return errand_fail(status, "%s:%zu: %s", source->path, line, errand_last_error());
        if (is_last)
            return ERRAND_OK;
    }
}

/* Loads the document into `out`, or only checks its limits if that is NULL. */
static errand_status parse(const struct source *source, yaml_document_t *out) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return errand_fail(ERRAND_UNAVAILABLE, "out of memory");
    yaml_parser_set_input_string(&parser, source->bytes, source->size);
    errand_status status = ERRAND_OK;
    if (!out)
        status = check_limits(source, &parser);
    else if (!yaml_parser_load(&parser, out))
        status = refuse_syntax(source, &parser);
    yaml_parser_delete(&parser);
    return status;
}

errand_status document_read(const char *path, yaml_document_t *out) {
    struct source source = {.path = path, .bytes = g_malloc(DOCUMENT_BYTES_MAX + 1)};
    errand_status status = read_source(&source);
    if (status == ERRAND_OK)
        status = parse(&source, NULL);
    if (status == ERRAND_OK)
        status = parse(&source, out);
    g_free(source.bytes);
    return status;
}
