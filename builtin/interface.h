/*
 * The choice between text and the TUI, and the way from a session to a browser.
 *
 * `make NO_TUI=1` leaves ui/tui out, so every way into it is behind a test of HAVE_TUI.
 */
#pragma once

#include <build-config.h>

#include "builtin/session.h"
#include "ui/tui/browser.h"

struct interface {
	bool stdio, tui;
};

extern const struct option_spec interface_options[];

/*
 * Sets @interface->tui to whether the TUI is to be used: by default, on a terminal that can show
 * it. If so, @session gets the TUI's feedback, so call this before it is opened.
 */
struct error *interface__choose(struct interface *interface, struct session *session);

/* Fails to keep the browser from opening. It may set @function to one to start on. */
typedef struct error *browse_preparer(void *context, struct browser_options *options,
				      uint32_t *function);

/* Reads an opened session with @detail if need be, and browses it until the user leaves. */
struct error *session__browse(struct session *session, int detail, struct browser_options *options,
			      browse_preparer *prepare, void *context);
