/* Talking to the solver's process. */
#include "checker/prove/solver.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    QUICK_LIMIT = 100000, /* rlimit, for the incremental solver */
    FULL_LIMIT = 2000000, /* and for a fresh one */
    FLOAT_LIMIT = 6000000,
    QUERY_COST = 2000, /* what a query costs besides the solver's own count */
    CPU_SECONDS = 6    /* for a query, since some of z3's loops do not count their work */
};

/* z3's older solver for arithmetic gives up on a hard product, where the newer one may not stop. */
static const char preamble[] = "(set-option :produce-models true)(set-option :smt.arith.solver 2)"
                               "(declare-sort Element 0)\n";

static void stop(void *data)
{
    smt_solver *solver = data;
    if (!solver->process)
        return;
    (void)close(solver->socket);
    (void)kill(solver->process, SIGKILL);
    (void)waitpid(solver->process, NULL, 0);
    solver->process = 0;
}

smt_solver *smt_solver_new(rc_arena *arena, const char *program, const char *log_prefix)
{
    smt_solver *solver = RC_NEW(arena, smt_solver);
    *solver = (smt_solver){arena, program, log_prefix, .answers.table.arena = arena};
    rc_arena_defer(arena, stop, solver);
    return solver;
}

static void start(smt_solver *solver)
{
    int ends[2], error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? errno : 0;
    pid_t process = 0;
    if (!error) {
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        char *arguments[] = {(char *)solver->program, "-in", NULL};
        error = posix_spawnp(&process, solver->program, &actions, NULL, arguments, environ);
        posix_spawn_file_actions_destroy(&actions);
        (void)close(ends[1]);
        if (error)
            (void)close(ends[0]);
    }
    if (error)
        rc_fail(rc_arena_context(solver->arena), RC_ERROR_IO,
                "cannot run the solver '%s': %s; install z3 (on Debian, apt install z3), or name "
                "it with --solver",
                rc_printable(solver->arena, rc_str_of(solver->program)), strerror(error));
    solver->process = process;
    solver->socket = ends[0];
}

static double cpu_time(const smt_solver *solver)
{
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid(solver->process, &clock) == 0)
        (void)clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool replies_by(const smt_solver *solver, double deadline)
{
    while (poll(&(struct pollfd){solver->socket, .events = POLLIN}, 1, 250) <= 0)
        if (cpu_time(solver) > deadline)
            return false;
    return true;
}

/* What the solver prints for the commands. NULL if it has died, or had to be stopped. */
static const char *exchange(smt_solver *solver, rc_arena *scratch, const char *commands)
{
    static const char end[] = "end-of-reply";
    bool is_new = !solver->process;
    if (is_new)
        start(solver);
    const char *sent =
        rc_format(scratch, "%s%s(echo \"%s\")\n", is_new ? preamble : "", commands, end);
    rc_text reply = {.arena = scratch};
    double deadline = cpu_time(solver) + CPU_SECONDS;
    ssize_t count = send(solver->socket, sent, strlen(sent), MSG_NOSIGNAL);
    while (count > 0 && !strstr(rc_text_string(&reply), end)) {
        char block[4096];
        count = replies_by(solver, deadline) ? read(solver->socket, block, sizeof block) : 0;
        rc_text_add(&reply, (rc_str){block, count > 0 ? (size_t)count : 0});
    }
    if (count <= 0 && solver->query_count == 1 && cpu_time(solver) < deadline)
        rc_fail(rc_arena_context(scratch), RC_ERROR_IO,
                "the solver '%s' ended without an answer; is it z3?",
                rc_printable(scratch, rc_str_of(solver->program)));
    if (count <= 0)
        stop(solver);
    return count > 0 ? rc_text_string(&reply) + strspn(reply.bytes, "\"\n") : NULL;
}

static smt_answer ask(smt_solver *solver, rc_arena *scratch, const char *opening, rc_str query,
                      int limit)
{
    if (solver->query_budget && solver->query_budget < (uint64_t)limit)
        limit = (int)solver->query_budget;
    const char *reply =
        exchange(solver, scratch,
                 rc_format(scratch,
                           "%s%.*s(get-info :rlimit)(set-option :rlimit %d)(check-sat)"
                           "(set-option :rlimit 0)(get-info :rlimit)",
                           opening, (int)query.length, query.bytes, limit));
    const char *before = reply ? strstr(reply, "(:rlimit ") : NULL;
    const char *after = before ? strstr(before + 1, "(:rlimit ") : NULL;
    const char *error = reply ? strstr(reply, "(error") : NULL;
    if (error && !strstr(error, "resource limit") && !strstr(error, "canceled"))
        rc_fail(rc_arena_context(scratch), RC_ERROR_IO, "the solver refused a query: %.*s",
                (int)strcspn(error, "\n"), error);
    solver->spent +=
        QUERY_COST + (after ? strtoull(after + 9, NULL, 10) - strtoull(before + 9, NULL, 10)
                            : 3ULL * FULL_LIMIT);
    if (!after || error) {
        stop(solver);
        return SMT_UNKNOWN;
    }
    return strstr(before, "\nunsat\n") ? SMT_UNSAT
           : strstr(before, "\nsat\n") ? SMT_SAT
                                       : SMT_UNKNOWN;
}

/* Reads 3, 0.5, true, #x0f, (- a) or (/ a b). Anything else, such as an algebraic number, is 0. */
static smt_value parse_value(const char **text)
{
    const char *next = *text + strspn(*text, " \n");
    smt_value value = {0};
    if (next[0] == '(' && (next[1] == '-' || next[1] == '/')) {
        *text = next + 2;
        value = parse_value(text);
        if (next[1] == '-')
            value = (smt_value){(int64_t) - (uint64_t)value.integer, -value.real};
        else
            value.real /= parse_value(text).real;
        *text += **text == ')';
        return value;
    }
    if (next[0] == '#') {
        value.integer = (int64_t)strtoull(next + 2, NULL, 16);
        memcpy(&value.real, &value.integer, sizeof value.real);
    } else {
        value =
            (smt_value){next[0] == 't' ? 1 : (int64_t)strtoull(next, NULL, 10), strtod(next, NULL)};
    }
    *text = next + strcspn(next, " \n)");
    return value;
}

static bool read_values(smt_solver *solver, rc_arena *scratch, smt_value *values, size_t count)
{
    rc_text command = {.arena = scratch};
    for (size_t i = 0; i < count; i++)
        rc_text_printf(&command, " v%zu", i);
    const char *reply =
        exchange(solver, scratch, rc_format(scratch, "(get-value (%s))", rc_text_string(&command)));
    for (size_t i = 0; i < count; i++) {
        if (!reply || !(reply = strstr(reply, "(v")))
            return false;
        reply += strcspn(reply, " \n");
        values[i] = parse_value(&reply);
    }
    return true;
}

static void keep(const smt_solver *solver, rc_arena *scratch, rc_str query)
{
    const char *path = rc_format(scratch, "%s%zu.smt2", solver->log_prefix, solver->query_count);
    FILE *file = fopen(path, "w");
    bool is_written =
        file && fprintf(file, "%s%.*s(check-sat)\n", preamble, (int)query.length, query.bytes) > 0;
    if (!file || fclose(file) != 0 || !is_written)
        rc_fail(rc_arena_context(scratch), RC_ERROR_IO, "cannot write %s: %s", path,
                strerror(errno));
}

const smt_answer *smt_recall(const smt_solver *solver, rc_str query)
{
    return rc_map_get(&solver->answers, query);
}

smt_answer smt_keep_answer(smt_solver *solver, rc_str query, smt_answer answer)
{
    static smt_answer answers[] = {SMT_UNSAT, SMT_SAT, SMT_UNKNOWN};
    *rc_map_slot(&solver->answers, rc_str_copy(solver->arena, query)) = &answers[answer];
    return answer;
}

smt_answer smt_solve(smt_solver *solver, rc_arena *scratch, rc_str query, bool is_hard,
                     smt_value *values, size_t value_count)
{
    const smt_answer *known = smt_recall(solver, query);
    if (known && !(*known == SMT_SAT && value_count))
        return *known;
    solver->query_count++;
    if (solver->log_prefix)
        keep(solver, scratch, query);

    /* Each query lies in a scope that the next one closes, since its model may still be read. */
    const char *reset = rc_format(scratch, "(reset)%s", preamble);
    const char *scope = !solver->process    ? "(push 1)"
                        : solver->is_scoped ? "(pop 1)(push 1)"
                                            : rc_format(scratch, "%s(push 1)", reset);
    smt_answer answer = is_hard ? SMT_UNKNOWN : ask(solver, scratch, scope, query, QUICK_LIMIT);
    solver->is_scoped = answer != SMT_UNKNOWN;
    if (answer == SMT_UNKNOWN && (is_hard || !solver->is_hasty))
        answer = ask(solver, scratch, solver->process ? reset : "", query,
                     is_hard ? FLOAT_LIMIT : FULL_LIMIT);
    if (answer == SMT_SAT && value_count && !read_values(solver, scratch, values, value_count))
        answer = SMT_UNKNOWN;
    return smt_keep_answer(solver, query, answer);
}
