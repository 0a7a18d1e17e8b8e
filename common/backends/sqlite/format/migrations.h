#pragma once

enum { FORMAT_VERSION = 2 };

/* The SQL that takes a file from format N to format N + 1. A file without errand's tables has 0. */
extern const char *const migrations[FORMAT_VERSION];
