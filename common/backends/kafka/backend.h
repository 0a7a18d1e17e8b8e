#pragma once

#include "job/backend.h"

extern const struct backend_kind kafka_kind, kafka_outbox_kind;
