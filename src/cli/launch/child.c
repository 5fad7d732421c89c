#include "cli/launch/child.h"

#include "base/strbuf.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define EXIT_NOT_STARTED 127
#define POLL_NS (5 * MILLISECOND_NS)

/* Forks a child that is killed if the command is, since SIGKILL cannot be passed on by hand. */
static pid_t fork_tied(void)
{
	pid_t parent = getpid();

	fflush(NULL);

	pid_t pid = fork();

	if (pid == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
		_exit(EXIT_NOT_STARTED);
	return pid;
}

/* Children cannot be waited for while SIGCHLD is ignored, as a parent may have left it. */
static sighandler_t expect_children(void)
{
	return signal(SIGCHLD, SIG_DFL);
}

static void silence(int stream)
{
	int null = open("/dev/null", O_RDWR);

	if (null >= 0 && null != stream) {
		dup2(null, stream);
		close(null);
	}
}

static void fill_passed_signals(sigset_t *set)
{
	static const int passed[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGTERM,  SIGUSR1,
		                      SIGUSR2, SIGALRM, SIGXCPU, SIGPIPE, SIGWINCH, SIGCONT };

	sigemptyset(set);
	for (size_t i = 0; i < ARRAY_LENGTH(passed); i++)
		sigaddset(set, passed[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(set, number);
}

/* Whether to pass a signal on. A terminal signals its whole foreground group, so a program in our
 * group has had it already; but a hang-up goes only to the session's leader. */
static bool is_for_child(const siginfo_t *info, pid_t child)
{
	if (info->si_code == SI_KERNEL)
		return info->si_signo == SIGALRM ||
		       (info->si_signo == SIGHUP && getsid(0) == getpid()) ||
		       getpgid(child) != getpgrp();
	return info->si_pid != child;
}

struct child_end child_run(char *const *command)
{
	struct child_end end = { 0 };
	sigset_t awaited;
	sigset_t before;
	int errors[2];

	if (pipe2(errors, O_CLOEXEC) != 0)
		return (struct child_end){ .start_error = errno };
	fill_passed_signals(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigprocmask(SIG_BLOCK, &awaited, &before);

	sighandler_t inherited = expect_children();

	end.pid = fork_tied();
	if (end.pid == 0) {
		signal(SIGCHLD, inherited);
		sigprocmask(SIG_SETMASK, &before, NULL);
		execvp(command[0], command);
		end.start_error = errno;
		_exit(write(errors[1], &end.start_error, sizeof(int)) > 0 ? 0 : EXIT_NOT_STARTED);
	}
	if (end.pid < 0)
		end.start_error = errno;
	close(errors[1]);
	while (read(errors[0], &end.start_error, sizeof(int)) < 0 && errno == EINTR)
		continue;
	close(errors[0]);

	while (end.pid > 0 && waitpid(end.pid, &end.status, WNOHANG) == 0) {
		siginfo_t info;
		int number = sigwaitinfo(&awaited, &info);

		if (number > 0 && number != SIGCHLD && is_for_child(&info, end.pid))
			kill(end.pid, number);
	}
	return end;
}

int child_imitate(const struct child_end *end)
{
	if (!WIFSIGNALED(end->status))
		return WEXITSTATUS(end->status);

	int number = WTERMSIG(end->status);
	sigset_t only;

	fflush(NULL);
	/* A core dump of ours would overwrite the program's. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	return 128 + number; /* a container's first process cannot signal itself */
}

static bool ends_within(struct child_end *end, uint64_t limit_ns)
{
	for (uint64_t waited_ns = 0; waited_ns < limit_ns; waited_ns += POLL_NS) {
		if (waitpid(end->pid, &end->status, WNOHANG) != 0)
			return true;
		nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
	}
	return false;
}

struct child_end child_try(void (*work)(void *), void *data, uint64_t limit_ns)
{
	sighandler_t inherited = expect_children();
	struct child_end end = { .pid = fork_tied() };

	if (end.pid == 0) {
		for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
			silence(stream);
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
		work(data);
		exit(EXIT_SUCCESS);
	}
	if (end.pid < 0) {
		end.start_error = errno;
	} else if (!ends_within(&end, limit_ns)) {
		end.timed_out = true;
		kill(end.pid, SIGKILL);
		ends_within(&end, SECOND_NS); /* one stuck in a kernel driver may never end */
	}
	signal(SIGCHLD, inherited);
	return end;
}

const char *child_output(struct arena *arena, const char *const *command,
                         const char *const *settings)
{
	struct strbuf output = { 0 };
	char chunk[4 * KIB];
	int ends[2];

	if (pipe(ends) != 0)
		return "";

	pid_t pid = fork_tied();

	if (pid == 0) {
		dup2(ends[1], STDOUT_FILENO);
		silence(STDERR_FILENO);
		for (; *settings; settings++)
			putenv((char *)*settings);
		execv(command[0], (char *const *)command);
		_exit(EXIT_NOT_STARTED);
	}
	close(ends[1]);
	for (ssize_t length; (length = read(ends[0], chunk, sizeof chunk)) > 0;)
		strbuf_append(&output, chunk, (size_t)length);
	close(ends[0]);
	if (pid > 0)
		waitpid(pid, NULL, 0);

	const char *text = arena_copy(arena, strbuf_text(&output));

	strbuf_release(&output);
	return text;
}

const char *child_signal_name(struct arena *arena, int signal_number)
{
	return arena_printf(arena, "signal %d (%s)", signal_number, strsignal(signal_number));
}
