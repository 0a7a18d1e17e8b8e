#include "input/reader.h"

#include "input/disguise.h"
#include "input/document.h"
#include "input/json.h"
#include "input/table.h"
#include "text/parse.h"

struct reader {
    const struct reader_options *options;
    struct row_sink sink;
    struct lines lines;
    struct document *document; /* if both are NULL, each line is a row */
    struct table *table;

    GString *fields[FIELD_COUNT];
    bool has_seen_line;
    struct line held; /* a copy of a first line that is doubtful if it is the only one */
};

static errand_status emit(struct reader *reader, const struct line *line) {
    struct row row = {.payload = line->text, .size = line->content, .line = line->number};
    errand_status status = ERRAND_OK;
    if (reader->options->format == FORMAT_JSONL)
        status = json_scan(&row, reader->options->field_names, reader->fields);
    return status == ERRAND_OK ? reader->sink.take(&row, reader->sink.context) : status;
}

static errand_status take_first_line(struct reader *reader, const struct line *line) {
    if (reader->options->format == FORMAT_JSONL && is_json_across_lines(line)) {
        reader->document = document_create(reader->options, reader->sink, line->number);
        return document_feed(reader->document, line->text, line->size);
    }
    errand_status status = disguise_check_lines(line);
    if (status != ERRAND_OK || !is_list_of_objects(line))
        return status == ERRAND_OK ? emit(reader, line) : status;
    reader->held = *line;
    reader->held.text = g_memdup2(line->text, line->size);
    return ERRAND_OK;
}

static errand_status take_line(const struct line *line, void *context) {
    struct reader *reader = context;
    if (reader->table)
        return table_take(reader->table, line);
    if (reader->document)
        return document_feed(reader->document, line->text, line->size);
    if (is_blank(line->text, line->content))
        return ERRAND_OK;
    if (!reader->has_seen_line && !reader->options->is_format_given) {
        reader->has_seen_line = true;
        return take_first_line(reader, line);
    }
    if (reader->held.text) {
        errand_status status = emit(reader, &reader->held);
        if (status != ERRAND_OK)
            return status;
        g_free((char *)g_steal_pointer(&reader->held.text));
    }
    return emit(reader, line);
}

struct reader *reader_create(const struct reader_options *options, struct row_sink sink) {
    struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){.options = options, .sink = sink};
    lines_init(&reader->lines, take_line, reader);
    for (int i = 0; i < FIELD_COUNT; i++)
        reader->fields[i] = g_string_new(NULL);
    if (format_is_table(options->format))
        reader->table = table_create(options, sink);
    if (options->format == FORMAT_JSON)
        reader->document = document_create(options, sink, 1);
    return reader;
}

void reader_destroy(struct reader *reader) {
    if (!reader)
        return;
    document_destroy(reader->document);
    table_destroy(reader->table);
    for (int i = 0; i < FIELD_COUNT; i++)
        g_string_free(reader->fields[i], TRUE);
    lines_finish(&reader->lines);
    g_free((char *)reader->held.text);
    g_free(reader);
}

errand_status reader_feed(struct reader *reader, const char *text, size_t size) {
    if (reader->options->format == FORMAT_JSON)
        return document_feed(reader->document, text, size);
    errand_status status = lines_feed(&reader->lines, text, size);
    if (status == ERRAND_TOO_LARGE && !reader->table && reader->lines.number == 1 &&
        reader->lines.partial->str[0] == '[')
        return errand_fail(status, "%s; for a job per element of a JSON array, give --format json",
                           errand_last_error());
    return status;
}

errand_status reader_pause(struct reader *reader) {
    return reader->table ? table_pause(reader->table) : ERRAND_OK;
}

errand_status reader_end(struct reader *reader) {
    errand_status status = lines_end(&reader->lines);
    if (status == ERRAND_OK && reader->document)
        return document_end(reader->document);
    if (status == ERRAND_OK && reader->held.text)
        return disguise_refuse_list();
    return status == ERRAND_OK && reader->table ? table_end(reader->table) : status;
}

int64_t reader_line(const struct reader *reader) {
    if (reader->document)
        return document_line(reader->document);
    if (reader->held.text)
        return reader->held.number;
    int64_t row_start = reader->table ? table_line(reader->table) : 0;
    return row_start > 0 ? row_start : reader->lines.number;
}
