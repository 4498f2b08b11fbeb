/* Screens of text: help, the recording's header, what is unresolved, and a full name. */
#pragma once

#include "ui/tui/screen.h"

void help__open(struct screen *about);
void headers__open(struct browser *browser);
void gaps__open(struct browser *browser);
void details__open(struct browser *browser, uint32_t handle);

/* Shows @error, if there is one, and frees it. */
void browser__report(struct browser *browser, struct error *error);
