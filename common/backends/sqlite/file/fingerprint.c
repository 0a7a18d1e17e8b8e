/* The offsets are those of https://sqlite.org/fileformat2.html. */
#include "backends/sqlite/file/fingerprint.h"

#include "backends/sqlite/file/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WRITE_VERSION_OFFSET = 18,
    WRITE_VERSION_WITH_LOG = 2,
    COMPARE_TRIES = 3,
    CHECKPOINT_RUNS = 2, /* in place of a stamp, which is odd */
};

struct log_header {
    uint32_t magic, version, page_size, checkpoints;
    uint64_t salt, checksum;
};

struct frame_header {
    uint32_t page, database_pages;
    uint64_t salt, checksum;
};

struct fingerprint {
    uint64_t salt;
    uint32_t hashes[FINGERPRINT_PAGES]; /* 0 for a page that the file does not have */
};

static uint32_t hash_page(const uint64_t *page, size_t size) {
    uint64_t hash = 0;
    for (size_t i = 0; i < size / sizeof *page; i++)
        hash = hash_in(hash, page[i]);
    return (uint32_t)hash | 1;
}

/* 0 if the header is not a log's. */
static int page_size_of(const struct log_header *header) {
    uint32_t size = GUINT32_FROM_BE(header->page_size);
    return size >= 512 && size <= 65536 ? (int)size : 0;
}

static struct fingerprint take(const struct db *db, const struct log_header *header) {
    struct fingerprint print = {.salt = header->salt};
    sqlite3_file *file = db_main_file(db);
    int size = page_size_of(header);
    g_autofree uint64_t *page = g_malloc(size);
    for (int i = 0; i < FINGERPRINT_PAGES; i++)
        if (file->pMethods->xRead(file, page, size, (int64_t)i * size) == SQLITE_OK)
            print.hashes[i] = hash_page(page, size);
    return print;
}

static uint64_t checksum_of(const struct fingerprint *print) {
    uint64_t sum = print->salt;
    for (int i = 0; i < FINGERPRINT_PAGES; i++)
        sum = hash_in(sum, print->hashes[i]);
    return sum;
}

/* No lock is held, so the checksum shows when two processes have written at once. */
static void store(struct board_file *board, struct fingerprint print) {
    board->salt = print.salt;
    for (int i = 0; i < FINGERPRINT_PAGES; i++)
        board->page_hashes[i] = print.hashes[i];
    board->checksum = checksum_of(&print);
}

static bool load(const struct board_file *board, struct fingerprint *print) {
    print->salt = board->salt;
    for (int i = 0; i < FINGERPRINT_PAGES; i++)
        print->hashes[i] = board->page_hashes[i];
    return board->checksum == checksum_of(print);
}

/* Whether the pages are known to be on disk: as they were last hashed, or as they were found.
 * A connection that is only just being opened has no `file` yet. */
static bool is_on_disk(const struct db *db, const struct fingerprint *print) {
    struct fingerprint old;
    return (load(db->board, &old) && memcmp(old.hashes, print->hashes, sizeof old.hashes) == 0) ||
           (db->file && inode_look(db->path).stamp == db->file->stamp_without_log);
}

/* A checkpoint does not always sync what it has copied. Power loss would then bring back pages that
 * are neither as hashed nor in the log, so the hashes count only after a sync. */
static void renew(const struct db *db, bool only_for_new_log) {
    sqlite3_file *log = NULL, *database = db_main_file(db);
    struct log_header header;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (!log || !log->pMethods || log->pMethods->xRead(log, &header, sizeof header, 0) ||
        !page_size_of(&header) || (only_for_new_log && header.salt == db->board->salt))
        return;
    struct fingerprint print = take(db, &header);
    if (is_on_disk(db, &print) || !database->pMethods->xSync(database, SQLITE_SYNC_NORMAL))
        store(db->board, print);
    else
        db->board->failed_syncs++;
}

/* Whether the log's first `frames` hold each page that has a hash in `wanted`. The latest are the
 * likeliest, so it reads backwards. One page that the log has otherwise is let pass, since power
 * loss can tear the page that a checkpoint is writing. The first is not: mostly only its header
 * changes, and it is what gives away a copy that the SQLite shell made. */
static bool log_has_pages(int log, const struct log_header *header, int64_t frames,
                          uint32_t *wanted) {
    int size = page_size_of(header), missing = 0;
    for (int i = 0; i < FINGERPRINT_PAGES; i++)
        missing += wanted[i] != 0;
    g_autofree uint64_t *page = g_malloc(size);
    uint32_t logged = 0;
    struct frame_header frame;
    struct stat file;
    const off_t start = sizeof *header, frame_size = (off_t)sizeof frame + size;
    frames = fstat(log, &file) == 0 ? MIN(frames, (file.st_size - start) / frame_size) : 0;
    while (missing > 0 && frames-- > 0) {
        off_t offset = start + frames * frame_size;
        if (pread(log, &frame, sizeof frame, offset) != sizeof frame || frame.salt != header->salt)
            continue;
        uint32_t index = GUINT32_FROM_BE(frame.page) - 1;
        if (index >= FINGERPRINT_PAGES || !wanted[index])
            continue;
        logged |= 1U << index;
        if (pread(log, page, size, offset + (off_t)sizeof frame) == size &&
            hash_page(page, size) == wanted[index]) {
            wanted[index] = 0;
            logged &= ~(1U << index);
            missing--;
        }
    }
    return missing == 0 || (missing == 1 && logged && !wanted[0]);
}

bool fingerprint_expects_log(const struct db *db) {
    sqlite3_file *file = db_main_file(db);
    uint8_t version = 0;
    int code = file->pMethods->xRead(file, &version, 1, WRITE_VERSION_OFFSET);
    bool is_unreadable = code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ;
    return is_unreadable || version == WRITE_VERSION_WITH_LOG;
}

static enum pairing compare_with(const struct db *db, int log, int64_t frames) {
    struct log_header header, later;
    struct fingerprint old;
    if (pread(log, &header, sizeof header, 0) != sizeof header || !page_size_of(&header))
        return PAIR_LOG_IS_EMPTY;
    if (!fingerprint_expects_log(db))
        return PAIR_DIFFERS;
    if (!db->board || !load(db->board, &old) || old.salt != header.salt)
        return PAIR_UNKNOWN;
    struct fingerprint changed = take(db, &header);
    for (int i = 0; i < FINGERPRINT_PAGES; i++)
        if (!old.hashes[i] || changed.hashes[i] == old.hashes[i])
            changed.hashes[i] = 0;
    if (log_has_pages(log, &header, frames, changed.hashes))
        return PAIR_MATCHES;
    bool has_started_over =
        pread(log, &later, sizeof later, 0) != sizeof later || later.salt != header.salt;
    return has_started_over ? PAIR_UNKNOWN : PAIR_DIFFERS;
}

/* SQLite holds no lock on the log, so a descriptor of our own does no harm. */
static enum pairing compare(const struct db *db, int64_t frames) {
    g_autofree char *path = g_strconcat(db->path, "-wal", NULL);
    int log = open(path, O_RDONLY | O_CLOEXEC);
    if (log < 0)
        return PAIR_LOG_IS_EMPTY;
    enum pairing pairing = compare_with(db, log, frames);
    close(log);
    return pairing;
}

/* A page that a checkpoint is just writing may be read half old and half new. */
enum pairing fingerprint_compare(const struct db *db) {
    enum pairing pairing = compare(db, INT64_MAX);
    for (int tries = 1; pairing == PAIR_DIFFERS && tries < COMPARE_TRIES; tries++) {
        g_usleep(10000);
        pairing = compare(db, INT64_MAX);
    }
    return pairing;
}

bool fingerprint_is_known(const struct board_file *board, struct inode database) {
    uint64_t known = board->known_stamp;
    return known == database.stamp ||
           (known == CHECKPOINT_RUNS && database.size >= board->known_size);
}

void fingerprint_accept(const struct db *db, struct inode database, enum pairing pairing) {
    if (pairing == PAIR_UNKNOWN)
        renew(db, false);
    db->board->known_size = database.size;
    db->board->known_stamp = database.stamp;
}

/* A log that has grown since a moment ago has not started over. */
void fingerprint_note_commit(struct db *db) {
    if (db->began_ms == db->noted_ms && db->log_pages > db->noted_pages)
        return;
    db->noted_ms = db->began_ms;
    db->noted_pages = db->log_pages;
    renew(db, true);
}

void fingerprint_before_checkpoint(const struct db *db) {
    db->board->known_stamp = CHECKPOINT_RUNS;
}

/* The file may have been overwritten meanwhile. Then the next transaction looks closely. */
void fingerprint_after_checkpoint(const struct db *db, uint64_t stamp_before, int copied,
                                  bool renews) {
    struct inode database = inode_look(db->path);
    if (database.stamp != stamp_before) {
        if (compare(db, copied) == PAIR_DIFFERS)
            database.stamp = 0;
        else if (renews)
            renew(db, false);
    }
    fingerprint_accept(db, database, PAIR_MATCHES);
}
