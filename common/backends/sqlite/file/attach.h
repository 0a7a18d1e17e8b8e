/* Opens whatever file the path leads to now, and makes it ready for use. */
#pragma once

#include "backends/sqlite/file/file.h"

/* Connects file->first, and notes which files it has. An empty file becomes a new store only if it
 * `may_create`. No connection of `file` may be open. */
errand_status attach(struct file *file, bool may_create);
