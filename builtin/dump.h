/* -D, which report and script share. */
#pragma once

#include "builtin/session.h"

/* Prints all records of an opened session. */
struct error *session__dump(const struct session *session);
