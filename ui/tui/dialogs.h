/* What opens over a screen: a prompt, and a menu of actions. */
#pragma once

#include "ui/tui/screen.h"

/* A line of text in the status row. @accept gets the screen below, once the prompt has closed. */
void prompt__open(struct browser *browser, const char *question,
		  void (*accept)(struct screen *screen, const char *answer));

/* A choice of keys for the screen below. */
struct menu;
struct menu *menu__open(struct browser *browser);
void menu__add(struct menu *menu, int key, const char *label, const char *name);
