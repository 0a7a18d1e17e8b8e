/* The commands backup and restore. */
#include "commands/command.h"

#include "commands/output.h"
#include "operations/values.h"
#include "text/format.h"

#include <errand/backup.h>

#include <inttypes.h>
#include <stdlib.h>

static json_t *describe(const char *path, const errand_backup_info *info) {
    return json_pack("{so sI sI sI sI sI sI}", "file", value_text(path), "bytes",
                     (json_int_t)info->bytes, "unfinished", (json_int_t)info->unfinished, "done",
                     (json_int_t)info->done, "dead", (json_int_t)info->dead, "cancelled",
                     (json_int_t)info->cancelled, "other_tables", (json_int_t)info->other_tables);
}

static void print_summary(const char *done, const char *path, const errand_backup_info *info) {
    g_autofree char *name = format_safe(path, -1, 0);
    printf("%s %s (%.1f MB): %" PRId64 " unfinished, %" PRId64 " done, %" PRId64
           " dead and %" PRId64 " cancelled jobs",
           done, name, (double)info->bytes / 1e6, info->unfinished, info->done, info->dead,
           info->cancelled);
    if (info->kept_other_tables)
        printf("; the application's tables were left as they are");
    else if (info->other_tables > 0)
        printf(", and %" PRId64 " of the application's tables", info->other_tables);
    putchar('\n');
}

static errand_status back_up(struct invocation *invocation) {
    errand_backup_info info;
    errand_status status = errand_backup(invocation->errand, invocation->file, &info);
    if (status != ERRAND_OK)
        return status;
    json_auto_t *result = describe(invocation->file, &info);
    if (invocation->cli.json)
        print_json(result);
    else
        print_summary("backed up to", invocation->file, &info);
    return ERRAND_OK;
}

static errand_status restore(struct invocation *invocation) {
    errand_backup_info info;
    errand_status status = errand_restore(invocation->cli.config, invocation->file, &info);
    if (status != ERRAND_OK)
        return status;
    g_autofree char *store = realpath(errand_config_get(invocation->cli.config, "db"), NULL);
    g_autofree char *old =
        info.kept_old_store ? g_strconcat(store, ERRAND_REPLACED_SUFFIX, NULL) : NULL;
    json_auto_t *result = describe(invocation->file, &info);
    json_object_set_new(result, "old_store", value_text(old));
    json_object_set_new(result, "kept_other_tables", json_boolean(info.kept_other_tables));
    if (invocation->cli.json) {
        print_json(result);
        return ERRAND_OK;
    }
    print_summary("restored", invocation->file, &info);
    g_autofree char *shown = member_display(result, "old_store", 0);
    if (old)
        printf("the store as it was is kept in %s\n", shown);
    return ERRAND_OK;
}

const struct command backup_command = {
    .name = "backup",
    .spec.usage = "FILE",
    .spec.summary = "Copies the SQLite store to FILE while producers and workers go on.\n"
                    "If FILE exists, it must be an earlier backup.",
    .spec.examples = "  errand-worker backup /var/backups/errand.db",
    .takes = TAKES_FILE,
    .needs_store = true,
    .run = back_up,
};

const struct command restore_command = {
    .name = "restore",
    .spec.usage = "FILE",
    .spec.summary = "Checks the backup FILE and makes it the store. Producers and workers go on "
                    "with it.\n"
                    "Jobs submitted since the backup are gone, and those finished since run again.",
    .spec.examples = "  errand-worker restore /var/backups/errand.db",
    .takes = TAKES_FILE,
    .run = restore,
};
