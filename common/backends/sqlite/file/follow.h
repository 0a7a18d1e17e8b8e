/* Keeps a process on the file that the store's path leads to. A connection is held while it is in
 * use. Once the files have drifted, the next thread to want one waits until none is held, closes
 * them all and attaches afresh. These calls do nothing for a connection that has no `file`. */
#pragma once

#include "backends/sqlite/file/file.h"

void follow_enlist(struct file *file, struct db *db);
void follow_forget(struct db *db);     /* and disconnects it */
void follow_finish(struct file *file); /* closes the first connection, which is the last left */

/* Holds may nest, and each is released whatever it returns. False if the file cannot be had, and
 * then the connection has that error. */
bool follow_hold(struct db *db);
void follow_release(struct db *db);
