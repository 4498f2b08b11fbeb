#include "ui/tui/terminal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#define ENABLE_SLFUTURE_CONST
#include <slang.h>
#include <sys/eventfd.h>
#include <termios.h>

#include "ui/tui/paint.h"
#include "util/base/signals.h"

enum { ESCAPE_WAIT_MS = 25 };

/* xterm's modes: report buttons and drags, in the form that has no limit on the column. */
#define MOUSE_ON "\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l"

/* All that a signal handler needs to switch the terminal to one of its two states. */
struct terminal_mode {
	struct termios settings;
	struct strbuf sequence;
};

static struct {
	volatile sig_atomic_t started, needs_redraw;
	struct terminal_mode shell, ours;
	int wake_up; /* written by the handlers */
	struct strbuf input;
	struct position mouse;
	bool unshown, wants_mouse;
} terminal;

static void enter_mode(const struct terminal_mode *mode)
{
	tcsetattr(SLang_TT_Read_FD, TCSADRAIN, &mode->settings);
	if (write(STDOUT_FILENO, mode->sequence.items, mode->sequence.len) < 0)
		return; /* the terminal has gone */
}

static void on_fatal_signal(int number)
{
	if (terminal.started)
		enter_mode(&terminal.shell);
	signal(number, SIG_DFL);
	raise(number);
}

static void request_redraw(UNUSED int number)
{
	int saved = errno;

	terminal.needs_redraw = true;
	eventfd_write(terminal.wake_up, 1);
	errno = saved;
}

static void on_suspend(int number)
{
	int saved = errno;

	enter_mode(&terminal.shell);
	raise(SIGSTOP);
	enter_mode(&terminal.ours);
	errno = saved;
	request_redraw(number);
}

static void handle(int number, void (*handler)(int number))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, before;

	if (!sigaction(number, NULL, &before) && before.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

static void handle_fatal_signals(void)
{
	static const int own_faults[] = { SIGABRT, SIGSEGV, SIGFPE, SIGILL, SIGPIPE, SIGXFSZ };
	sigset_t ending = signals__ending();

	array__for_each(number, own_faults)
		handle(*number, on_fatal_signal);
	for (int number = 1; number <= SIGRTMAX; number++)
		if (sigismember(&ending, number))
			handle(number, on_fatal_signal);
}

/* @capabilities are termcap's two-letter names. */
static void learn_mode(struct terminal_mode *mode, const char *const *capabilities)
{
	tcgetattr(SLang_TT_Read_FD, &mode->settings);
	for (; *capabilities; capabilities++)
		strbuf__puts(&mode->sequence, SLtt_tgetstr(*capabilities) ?: "");
}

static void send_to_mouse(const char *sequence)
{
	if (SLtt_tgetstr("Km")) {
		SLtt_write_string(sequence);
		SLtt_flush_output();
	}
}

bool terminal__toggle_mouse(void)
{
	terminal.wants_mouse = !terminal.wants_mouse;
	send_to_mouse(terminal.wants_mouse ? MOUSE_ON : MOUSE_OFF);
	return terminal.wants_mouse;
}

struct position terminal__mouse(void)
{
	return terminal.mouse;
}

struct error *terminal__check(void)
{
	if (!isatty(STDOUT_FILENO))
		return error__new("the TUI needs a terminal; use --stdio");
	if (SLtt_initialize(NULL) < 0 || !SLtt_tgetstr("cm"))
		return error__new(
			"the TUI cannot use the terminal type '%s'; set TERM, or use --stdio",
			getenv("TERM") ?: "");
	return NULL;
}

struct error *terminal__start(void)
{
	enum { FLOW_CONTROL_OFF = 1, OUTPUT_RAW = 0 };
	struct termios original;

	TRY(terminal__check());
	tcgetattr(STDOUT_FILENO, &original);
	if (SLang_init_tty(KEY_CONTROL('C'), FLOW_CONTROL_OFF, OUTPUT_RAW) < 0)
		return error__new("the TUI cannot read the keyboard; use --stdio");
	SLtty_set_suspend_state(true);
	learn_mode(&terminal.ours, (const char *[]){ "ti", "vi", NULL });
	learn_mode(&terminal.shell, (const char *[]){ "me", "ve", "te", NULL });
	strbuf__puts(&terminal.shell.sequence, SLtt_tgetstr("Km") ? MOUSE_OFF : "");
	terminal.shell.settings = original;
	terminal.wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	terminal.started = true;
	handle_fatal_signals();
	handle(SIGTSTP, on_suspend);
	handle(SIGWINCH, request_redraw);
	atexit(terminal__stop);

	SLutf8_enable(true);
	SLtt_get_screen_size();
	SLsmg_init_smg();
	SLtt_set_cursor_visibility(false);
	terminal__toggle_mouse();
	paint__init();
	return NULL;
}

void terminal__stop(void)
{
	if (!terminal.started)
		return;
	handle(SIGTSTP, SIG_DFL);
	handle(SIGWINCH, SIG_DFL);
	send_to_mouse(MOUSE_OFF);
	terminal.wants_mouse = false;
	SLtt_set_cursor_visibility(true);
	SLsmg_reset_smg();
	SLang_reset_tty();
	terminal.started = false;
	close(terminal.wake_up);
	strbuf__deinit(&terminal.input);
	strbuf__deinit(&terminal.shell.sequence);
	strbuf__deinit(&terminal.ours.sequence);
}

void terminal__clear(void)
{
	if (terminal.needs_redraw) {
		terminal.needs_redraw = false;
		SLtt_get_screen_size();
		SLsmg_reinit_smg();
		SLsmg_touch_screen();
		if (terminal.wants_mouse) /* being suspended turns it off */
			send_to_mouse(MOUSE_ON);
	}
	paint__fill((struct area){ 0, 0, terminal__width(), terminal__height() }, STYLE_PLAIN);
}

void terminal__flush(bool can_wait)
{
	terminal.unshown = can_wait && terminal.input.len;
	if (terminal.unshown)
		return;
	SLsmg_gotorc(terminal__height() - 1, 0);
	SLsmg_refresh();
}

int terminal__width(void)
{
	return SLtt_Screen_Cols;
}

int terminal__height(void)
{
	return SLtt_Screen_Rows;
}

static void await_input(int fd, int timeout_ms)
{
	struct pollfd watched[] = {
		{ .fd = SLang_TT_Read_FD, .events = POLLIN },
		{ .fd = terminal.wake_up, .events = POLLIN },
		{ .fd = fd, .events = POLLIN },
	};
	char bytes[256];
	eventfd_t count;

	if (poll(watched, ARRAY_SIZE(watched), timeout_ms) <= 0)
		return;
	if (watched[1].revents)
		eventfd_read(terminal.wake_up, &count);
	if (!watched[0].revents)
		return;

	ssize_t size = read(SLang_TT_Read_FD, bytes, sizeof(bytes));

	if (size > 0)
		strbuf__add(&terminal.input, bytes, size);
	else if (!size || errno != EINTR)
		strbuf__putc(&terminal.input, KEY_CONTROL('C'));
}

int terminal__wait(int fd, int timeout_ms)
{
	if (!terminal.input.len && !terminal.needs_redraw)
		await_input(fd, timeout_ms);
	if (keys__incomplete(&terminal.input))
		await_input(-1, ESCAPE_WAIT_MS);

	int key = keys__take(&terminal.input, &terminal.mouse);

	terminal.needs_redraw |= key == KEY_CONTROL('L');
	return key;
}

bool terminal__has_keys(void)
{
	await_input(-1, 0);
	return terminal.input.len;
}

bool terminal__take_typed(int key)
{
	SCOPED(strbuf) struct strbuf rest = { 0 };

	await_input(-1, 0);
	strbuf__add(&rest, terminal.input.items, terminal.input.len);
	while (rest.len) {
		if (keys__take(&rest, &terminal.mouse) == key) {
			strbuf__clear(&terminal.input);
			strbuf__add(&terminal.input, rest.items, rest.len);
			return true;
		}
	}
	return false;
}

bool terminal__needs_drawing(void)
{
	return terminal.needs_redraw || terminal.unshown;
}
