#pragma once

#include "job/backend.h"

extern const struct backend_kind memory_kind;
