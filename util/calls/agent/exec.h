/*
 * A program that is executed loads the agent only if its environment says so, and its parent may
 * give it any. So the agent puts its variables back. Where the recorder has gone, or is out of
 * reach, it takes them out: their paths would lead nowhere, or one day to another user's process.
 */
#pragma once

#include "util/calls/agent/module.h"

/* Learns where `environ` is, from the first module that defines it. */
void exec__note_module(const struct module *module);

/* Whether the import @name executes a program. */
bool exec__is_import(const char *name);

/* At a call of such an import, gives it the right environment. */
void exec__prepare(const char *name, struct registers *registers);
