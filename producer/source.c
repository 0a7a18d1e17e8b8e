#include "source.h"

#include "spool.h"
#include "text/format.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 128 * 1024,
    DECODED_BYTES = 4 * CHUNK_BYTES,
};

#define NO_CONVERTER ((iconv_t)-1)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct source {
    int fd;
    bool is_regular, is_binary;
    off_t start, size; /* of a regular file */
    off_t limit;       /* bytes to read; -1 for all */
    const char *encoding;
    iconv_t converter;

    struct spool spool; /* a pipe's first `kept` bytes */
    off_t kept;
    bool is_keeping;

    off_t consumed;
    bool has_begun, has_ended, is_broken, has_nul;
    size_t held_at, held; /* the start of a character that the last chunk cut in two */
    char raw[CHUNK_BYTES];
    char decoded[DECODED_BYTES];
};

static errand_status open_file(struct source *source, const char *path) {
    struct stat facts;
    source->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : open(path, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0 || fstat(source->fd, &facts) < 0)
        return errand_fail(ERRAND_INVALID, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(facts.st_mode))
        return errand_fail(ERRAND_INVALID, "cannot read %s: %s", path, strerror(EISDIR));
    source->is_regular = S_ISREG(facts.st_mode);
    source->start = source->is_regular ? lseek(source->fd, 0, SEEK_CUR) : 0;
    source->size = facts.st_size - source->start;
    return ERRAND_OK;
}

static errand_status open_converter(struct source *source, const char *encoding) {
    source->encoding = encoding ? encoding : "UTF-8";
    source->is_binary = strcmp(source->encoding, "binary") == 0;
    if (!encoding || source->is_binary)
        return ERRAND_OK;
    source->converter = iconv_open("UTF-8", encoding);
    if (source->converter != NO_CONVERTER)
        return ERRAND_OK;
    g_autofree char *quoted = format_quoted(encoding);
    return errand_fail(ERRAND_INVALID, "unknown encoding %s; `iconv -l` lists them", quoted);
}

errand_status source_create(const char *path, const char *encoding, struct source **out) {
    struct source *source = g_new0(struct source, 1);
    source->fd = -1;
    source->limit = -1;
    source->converter = NO_CONVERTER;
    errand_status status = open_converter(source, encoding);
    if (status == ERRAND_OK)
        status = open_file(source, path);
    if (status == ERRAND_OK)
        *out = source;
    else
        source_destroy(source);
    return status;
}

void source_destroy(struct source *source) {
    if (!source)
        return;
    if (source->fd >= 0)
        close(source->fd);
    if (source->converter != NO_CONVERTER)
        iconv_close(source->converter);
    spool_finish(&source->spool);
    g_free(source);
}

/* Sets `size` to that of the valid text at the start of `text`. A NUL is not text. */
static void keep_valid(struct source *source, const char *text, size_t *size) {
    const char *end;
    if (source->is_binary || g_utf8_validate_len(text, *size, &end))
        return;
    size_t rest = *size - (end - text);
    *size -= rest;
    bool is_cut = rest < 4 && *end && g_utf8_get_char_validated(end, rest) == (gunichar)-2;
    source->is_broken = !is_cut;
    source->has_nul = !*end;
    source->held_at = *size;
    source->held = rest;
}

static const char *decode(struct source *source, size_t *size) {
    source->held = 0;
    if (source->converter == NO_CONVERTER) {
        keep_valid(source, source->raw, size);
        return source->raw;
    }
    char *in = source->raw, *out = source->decoded;
    size_t room = DECODED_BYTES;
    source->held = *size;
    if (iconv(source->converter, &in, &source->held, &out, &room) == (size_t)-1)
        source->is_broken = errno == EILSEQ;
    source->held_at = in - source->raw;
    if (source->has_ended) /* some converters hold a letter back for its accent */
        iconv(source->converter, NULL, NULL, &out, &room);
    *size = out - source->decoded;
    keep_valid(source, source->decoded, size);
    return source->decoded;
}

static errand_status refuse_bytes(const struct source *source) {
    if (source->has_nul)
        return errand_fail(ERRAND_FAILED, "text cannot hold a NUL byte; remove it, or if the file "
                                          "is UTF-16, give --encoding UTF-16LE");
    return errand_fail(ERRAND_FAILED,
                       "this is not %s text; name the file's encoding, as in --encoding CP949, "
                       "CP1252 or UTF-16",
                       source->encoding);
}

static bool is_workbook(const char *bytes, size_t size) {
    return size >= 4 && (memcmp(bytes, "PK\3\4", 4) == 0 ||          /* .xlsx, .ods */
                         memcmp(bytes, "\xd0\xcf\x11\xe0", 4) == 0); /* .xls */
}

static errand_status read_bytes(struct source *source, char *bytes, size_t wanted, size_t *count) {
    if (source->limit >= 0)
        wanted = MIN(wanted, (size_t)(source->limit - source->consumed));
    if (source->consumed < source->kept) {
        *count = MIN(wanted, (size_t)(source->kept - source->consumed));
        return spool_read(&source->spool, source->consumed, bytes, *count);
    }
    ssize_t got = wanted > 0 ? TEMP_FAILURE_RETRY(read(source->fd, bytes, wanted)) : 0;
    if (got < 0)
        return errand_fail(ERRAND_UNAVAILABLE, "cannot read: %s", strerror(errno));
    *count = got;
    if (!source->is_keeping)
        return ERRAND_OK;
    source->kept += got;
    return spool_write(&source->spool, source->consumed, bytes, got);
}

errand_status source_read(struct source *source, const char **text, size_t *size) {
    if (source->is_broken)
        return refuse_bytes(source);
    memmove(source->raw, source->raw + source->held_at, source->held);
    source->held_at = 0;
    size_t count = 0;
    errand_status status =
        read_bytes(source, source->raw + source->held, CHUNK_BYTES - source->held, &count);
    if (status != ERRAND_OK)
        return status;
    if (source->consumed == 0 && !source->is_binary && is_workbook(source->raw, count))
        return errand_fail(ERRAND_INVALID, "this is a workbook or a zip file, not text; save the "
                                           "sheet as \"CSV UTF-8\" and submit that");
    if (count == 0 && source->held > 0)
        return refuse_bytes(source);

    source->consumed += (off_t)count;
    source->has_ended = count == 0;
    *size = source->held + count;
    *text = decode(source, size);
    size_t mark = strlen(BYTE_ORDER_MARK);
    bool is_first = !source->has_begun && !source->is_binary;
    source->has_begun |= *size > 0;
    if (is_first && *size >= mark && memcmp(*text, BYTE_ORDER_MARK, mark) == 0) {
        *text += mark;
        *size -= mark;
    }
    return ERRAND_OK;
}

bool source_has_ended(const struct source *source) {
    return source->has_ended;
}

int source_fd(const struct source *source) {
    bool is_live = !source->is_regular && source->limit < 0 && source->consumed >= source->kept;
    return !is_live || source->is_broken ? -1 : source->fd;
}

bool source_is_regular(const struct source *source) {
    return source->is_regular;
}

void source_keep(struct source *source) {
    source->is_keeping = !source->is_regular;
}

int64_t source_bytes_read(const struct source *source) {
    return source->consumed;
}

errand_status source_rewind(struct source *source) {
    if (source->is_regular && lseek(source->fd, source->start, SEEK_SET) < 0)
        return errand_fail(ERRAND_UNAVAILABLE, "cannot read again: %s", strerror(errno));
    if (source->has_ended)
        source->limit = source->size = source->consumed;
    source->consumed = 0;
    source->held = source->held_at = 0;
    source->has_begun = source->has_ended = source->is_keeping = source->is_broken = false;
    if (source->converter == NO_CONVERTER)
        return ERRAND_OK;
    iconv_close(source->converter); /* a reset would not make it expect a byte-order mark again */
    return open_converter(source, source->encoding);
}

double source_fraction_read(const struct source *source) {
    if (!source->is_regular && source->limit < 0)
        return -1;
    return source->consumed < source->size ? (double)source->consumed / (double)source->size : 1;
}
