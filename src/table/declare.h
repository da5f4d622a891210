/* Shorthand for declaring tables. Its names have no prefix, so no header includes it. */
#ifndef SSC_TABLE_DECLARE_H
#define SSC_TABLE_DECLARE_H

#include "table/schema.h"

// clang-format off
#define TEXT(name, meaning) {name, SSC_TEXT, SSC_UNIT_NONE, meaning}
#define INTEGER(name, meaning) {name, SSC_INTEGER, SSC_UNIT_NONE, meaning}
#define REAL(name, meaning) {name, SSC_REAL, SSC_UNIT_NONE, meaning}
#define TIME(name, meaning) {name "_ns", SSC_INTEGER, SSC_UNIT_NS, meaning}
#define REAL_TIME(name, meaning) {name "_ns", SSC_REAL, SSC_UNIT_NS, meaning}
#define BYTES(name, meaning) {name, SSC_INTEGER, SSC_UNIT_BYTES, meaning}
#define RATE(name, meaning) {name "_bytes_per_s", SSC_REAL, SSC_UNIT_BYTES_PER_SECOND, meaning}
#define SHARE(name, meaning) {name, SSC_REAL, SSC_UNIT_SHARE, meaning}
#define SCHEMA(name, title) {#name, title, name, SSC_COUNT(name), false}
// clang-format on

#endif
