#include "ctl/submit/job_terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "common/memory.h"
#include "ctl/view/message.h"

enum {
    BLOCK_BYTES = 4096,
    MOST_WAITING_BLOCKS = 64, /* more than a terminal holds */
};

static struct {
    int master, slave;
    int screen;        /* where the job's output goes */
    bool has_keyboard; /* standard input is a terminal */
    struct termios modes, raw_modes;
    atomic_bool is_open, is_raw, is_restored;

    pthread_t thread;
    int signals, stop;
    pthread_mutex_t lock;    /* for showing output and changing modes */
    atomic_bool is_attached; /* an attempt has begun, so input is the job's */

    char typed[BLOCK_BYTES]; /* from `sent` to `size` it is yet to reach the job */
    size_t sent, size;
    bool input_has_ended, is_within_line;
} terminal = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool job_terminal_is_taken(void)
{
    return terminal.is_open && !terminal.is_restored &&
           ioctl(terminal.master, TIOCGSID, &(pid_t){0}) == 0;
}

static void leave_raw_mode(void)
{
    if (atomic_exchange(&terminal.is_raw, false))
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal.modes);
}

void job_terminal_restore(void)
{
    terminal.is_restored = true;
    leave_raw_mode();
}

static void enter_raw_mode(void)
{
    if (!terminal.has_keyboard || terminal.is_restored)
        return;
    terminal.is_raw = true;
    tcsetattr(STDIN_FILENO, TCSANOW, &terminal.raw_modes);
    /* A signal handler may have run meanwhile. */
    if (terminal.is_restored)
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal.modes);
}

static void copy_size(void)
{
    struct winsize size = {.ws_row = 24, .ws_col = 80};

    ioctl(terminal.screen, TIOCGWINSZ, &size);
    ioctl(terminal.master, TIOCSWINSZ, &size);
}

/* As for any other reader that leaves, `run` then cancels the job. */
static void show(const char *data, size_t size)
{
    while (size > 0 && terminal.screen >= 0) {
        ssize_t count = write(terminal.screen, data, size);

        if (count >= 0) {
            data += count;
            size -= (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = terminal.screen, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            terminal.screen = -1;
            kill(getpid(), SIGTERM);
        }
    }
}

/* A packet is one byte of status and any data. The first comes when the job's process flushes the
 * terminal. Until then the user's own stays as it is, so that Ctrl-C reaches execctl. */
static bool show_packet(void)
{
    char packet[1 + BLOCK_BYTES];
    ssize_t size = read(terminal.master, packet, sizeof(packet));

    if (size <= 0)
        return false;
    if (!atomic_exchange(&terminal.is_attached, true))
        enter_raw_mode();
    show(packet + 1, (size_t)size - 1);
    return true;
}

/* So that what execctl says comes after the job's output, on a terminal in its usual modes. */
static void catch_up(void)
{
    pthread_mutex_lock(&terminal.lock);
    for (int count = 0; count < MOST_WAITING_BLOCKS && show_packet(); count++)
        continue;
    if (terminal.has_keyboard && !job_terminal_is_taken()) {
        terminal.is_attached = false;
        leave_raw_mode();
    }
    pthread_mutex_unlock(&terminal.lock);
}

/* The first end-of-file character in the middle of a line only ends that. */
static void end_input(void)
{
    terminal.input_has_ended = true;
    terminal.size = terminal.has_keyboard ? 0 : 1 + (size_t)terminal.is_within_line;
    memset(terminal.typed, terminal.modes.c_cc[VEOF], terminal.size);
}

static void read_input(void)
{
    ssize_t count = read(STDIN_FILENO, terminal.typed, sizeof(terminal.typed));

    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    terminal.sent = 0;
    if (count <= 0) {
        end_input();
        return;
    }
    terminal.size = (size_t)count;
    terminal.is_within_line = terminal.typed[count - 1] != '\n';
    /* Between attempts no process would get the signal. */
    if (terminal.has_keyboard && !job_terminal_is_taken() &&
        memchr(terminal.typed, terminal.modes.c_cc[VINTR], terminal.size))
        kill(getpid(), SIGINT);
}

static void send_input(void)
{
    ssize_t count =
        write(terminal.master, terminal.typed + terminal.sent, terminal.size - terminal.sent);

    terminal.sent += count > 0 ? (size_t)count : 0;
}

/* While execctl was stopped, a shell has had the terminal. */
static void take_signal(void)
{
    struct signalfd_siginfo signal;

    if (read(terminal.signals, &signal, sizeof(signal)) > 0 && signal.ssi_signo == SIGCONT &&
        terminal.is_attached)
        enter_raw_mode();
    copy_size();
}

/* False once it is to stop. */
static bool relay_once(void)
{
    enum {
        STOP,
        SIGNALS,
        JOB,
        USER
    };
    bool has_unsent = terminal.sent < terminal.size;
    bool reads = terminal.is_attached && !has_unsent && !terminal.input_has_ended;
    struct pollfd watched[] = {
        [STOP] = {.fd = terminal.stop, .events = POLLIN},
        [SIGNALS] = {.fd = terminal.signals, .events = POLLIN},
        [JOB] = {.fd = terminal.master, .events = has_unsent ? POLLIN | POLLOUT : POLLIN},
        [USER] = {.fd = reads ? STDIN_FILENO : -1, .events = POLLIN},
    };

    poll(watched, LENGTH(watched), -1);
    pthread_mutex_lock(&terminal.lock);
    if (watched[SIGNALS].revents)
        take_signal();
    if (watched[JOB].revents & POLLIN)
        show_packet();
    if (watched[JOB].revents & POLLOUT)
        send_input();
    pthread_mutex_unlock(&terminal.lock);
    if (watched[USER].revents && terminal.is_attached)
        read_input();
    return !watched[STOP].revents;
}

static void *relay(void *unused)
{
    while (relay_once())
        continue;
    return unused;
}

static void close_terminal(void)
{
    if (!terminal.is_open)
        return;
    message_precede(NULL);
    eventfd_write(terminal.stop, 1);
    pthread_join(terminal.thread, NULL);
    catch_up();
    job_terminal_restore();
    terminal.is_open = false;
    close(terminal.master);
}

static void on_fatal_signal(int number)
{
    job_terminal_restore();
    raise(number);
}

static void restore_on_fatal_signals(void)
{
    static const int fatal[] = {SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ};
    const struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND};
    struct sigaction before;

    for (size_t i = 0; i < LENGTH(fatal); i++)
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
}

static int demand(int descriptor)
{
    descriptor = descriptor_past_standard(descriptor);
    if (descriptor < 0)
        fail(EX_OSERR, "cannot make a terminal for the job: %s", strerror(errno));
    return descriptor;
}

static void start_relay(void)
{
    sigset_t relayed;

    sigemptyset(&relayed);
    sigaddset(&relayed, SIGWINCH);
    sigaddset(&relayed, SIGCONT);
    pthread_sigmask(SIG_BLOCK, &relayed, NULL);
    terminal.signals = demand(signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK));
    terminal.stop = demand(eventfd(0, EFD_CLOEXEC));
    copy_size();
    terminal.is_open = true;
    int error = pthread_create(&terminal.thread, NULL, relay, NULL);
    if (error)
        fail(EX_OSERR, "cannot relay the job's terminal: %s", strerror(error));
}

/* What is redirected goes the usual way, through the job's stored output. Its reader may then write
 * to the user's terminal, which must go on ending lines. */
static void imitate_keyboard(json_t *input)
{
    bool pipes_stdout = !isatty(STDOUT_FILENO), pipes_stderr = !isatty(STDERR_FILENO);

    terminal.screen = !pipes_stdout ? STDOUT_FILENO : !pipes_stderr ? STDERR_FILENO : STDIN_FILENO;
    terminal.raw_modes = terminal.modes;
    cfmakeraw(&terminal.raw_modes);
    if (pipes_stdout || pipes_stderr)
        terminal.raw_modes.c_oflag = terminal.modes.c_oflag;
    json_object_set_new(input, "pipes_stdout", json_boolean(pipes_stdout));
    json_object_set_new(input, "pipes_stderr", json_boolean(pipes_stderr));
}

/* Input that nobody types is not echoed, and the output stays as it was written. */
static void do_without_keyboard(void)
{
    terminal.screen = STDOUT_FILENO;
    tcgetattr(terminal.slave, &terminal.modes);
    terminal.modes.c_lflag &= ~(tcflag_t)ECHO;
    terminal.modes.c_oflag &= ~(tcflag_t)OPOST;
}

int job_terminal_open(json_t *input)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;

    terminal.master = demand(posix_openpt(flags | O_NONBLOCK));
    unlockpt(terminal.master);
    terminal.slave = demand(ioctl(terminal.master, TIOCGPTPEER, flags));
    terminal.has_keyboard = tcgetattr(STDIN_FILENO, &terminal.modes) == 0;
    if (terminal.has_keyboard)
        imitate_keyboard(input);
    else
        do_without_keyboard();
    json_object_set_new(input, "terminal", json_true());
    tcsetattr(terminal.slave, TCSANOW, &terminal.modes);
    ioctl(terminal.master, TIOCPKT, &(int){1});
    restore_on_fatal_signals();
    start_relay();
    message_precede(catch_up);
    atexit(close_terminal);
    return terminal.slave;
}
