/* `rulec prove`. Each rule is proved in a process of its own, with a solver of its own, so that its
 * verdict depends neither on the other rules nor on how many run at once. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "checker/search/check.h"
#include "cli/rulec/module.h"
#include "cli/rulec/toolchain.h"
#include "cli/rulec/verdicts.h"

enum { MAX_JOBS = 64, MAX_EFFORT = 1000000 };

typedef struct task {
    size_t rule, rank;
    rc_proof proof;
    size_t guard; /* to do without, or 0 */
    bool is_done, is_printed;
    pid_t process; /* while it runs */
    rc_text reply; /* an rc_proof, and then its text */
} task;

typedef struct proving {
    rc_arena *arena;
    const rc_program *program;
    rc_proof_settings settings;
    const char *pass, *folder, *strict, *table, *expected, *known, *guards;
    size_t jobs;
    RC_VECTOR(task) tasks;
    size_t done;
} proving;

static void read_request(rc_command *command, proving *p)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    const char *effort = "60", *rank = NULL, *no_replay = NULL,
               *jobs = rc_format(p->arena, "%ld", cores < MAX_JOBS ? cores : MAX_JOBS);
    p->settings.solver = "z3";
    const rc_command_option options[] = {
        {"pass", 'p', "NAME", &p->pass, "only the rules of this pass"},
        {"strict", 0, NULL, &p->strict, "fail unless each rule is proved, or is an approximation"},
        {"rank", 0, "N", &rank,
         "prove to this rank; by default, to 4, 5 or 6 as the effort allows"},
        {"effort", 0, "N", &effort, "millions of steps to spend on each rule; by default, 60"},
        {"no-replay", 0, NULL, &no_replay, "do not look for counterexamples, which is quicker"},
        {"jobs", 'j', "N", &jobs, "rules to prove at once; by default, one for each core"},
        {"solver", 0, "PATH", &p->settings.solver,
         "the z3 to run; by default, the one on the PATH"},
        {"smt", 0, "FOLDER", &p->folder, "keep the queries there, as SMT-LIB"},
        {"expect", 0, "FILE", &p->expected, "prove again just what that table says is proved"},
        {"known", 0, "FILE", &p->known, "prove only the rules that this table lacks"},
        {"guards", 0, NULL, &p->guards, "also drop each guard in turn; fail if a proof survives"},
        {"table", 0, NULL, &p->table, "print the verdicts as tab-separated columns"},
        {0}};
    rc_read_options(
        command,
        "rulec prove FILE.rule...\n\n"
        "Asks an SMT solver whether each rule is right for every size, attribute and element, up\n"
        "to a rank. A counterexample is printed only once the compiled rule has shown it.",
        options);
    p->settings.effort = (uint64_t)rc_read_number(command, "--effort", effort, 1, MAX_EFFORT);
    p->settings.rank =
        rank ? (size_t)rc_read_number(command, "--rank", rank, 1, RC_MAX_PROVED_RANK) : 0;
    p->settings.only_proves = no_replay != NULL;
    p->jobs = (size_t)rc_read_number(command, "--jobs", jobs, 1, MAX_JOBS);
    if (p->folder && mkdir(p->folder, 0777) != 0 && errno != EEXIST)
        rc_fail_on_path(p->arena, "make the folder", p->folder);
}

static void list_tasks(proving *p, const rc_harness *harness)
{
    const char *path = p->expected ? p->expected : p->known;
    const rc_verdicts *table = path ? rc_read_verdicts(p->arena, path) : NULL;
    for (size_t i = 0; i < p->program->rules.count; i = rc_end_of_variants(p->program, i)) {
        const rc_rule_def *rule = p->program->rules.items[i];
        const rc_proof *saved = p->expected ? rc_former_verdict_on(table, p->program, i)
                                : table     ? rc_verdict_on(table, rule)
                                            : NULL;
        if (!rc_harness_selects(harness, rule->pass))
            continue;
        if (!p->expected)
            RC_PUSH(p->arena, &p->tasks,
                    (task){i, p->settings.rank, saved ? *saved : (rc_proof){0}, .is_done = saved});
        else if (saved && saved->status == RC_PROOF_PROVED)
            RC_PUSH(p->arena, &p->tasks, (task){.rule = i, .rank = saved->rank});
        p->done += saved && !p->expected;
    }
    if (p->expected && !p->tasks.count)
        rc_fail(rc_arena_context(p->arena), RC_ERROR_ARGUMENT,
                "%s has none of these rules as proved",
                rc_printable(p->arena, rc_str_of(p->expected)));
}

static void print_verdict(const proving *p, const task *t)
{
    const rc_rule_def *rule = p->program->rules.items[t->rule];
    const rc_proof *proof = &t->proof;
    if (isatty(STDERR_FILENO))
        (void)fputs("\r\033[K", stderr);
    if (t->guard) {
        rc_place guard = rc_guard_of(rule, t->guard)->place;
        if (proof->status == RC_PROOF_PROVED)
            (void)fprintf(stderr, "%s: error: this rule is proved without `%s`\n",
                          rc_place_name(p->arena, rule->place),
                          rc_printable(p->arena, rc_str_of(rc_place_quote(p->arena, guard, " "))));
        return;
    }
    if (proof->status == RC_PROOF_REFUTED)
        (void)fputs(proof->text, stderr);
    if (p->table)
        (void)fputs(rc_verdict_row(p->arena, rule, proof), stdout);
    else if (proof->status != RC_PROOF_REFUTED)
        (void)fprintf(stderr, "%s: %s%s %s\n", rc_place_name(p->arena, rule->place),
                      rc_status_names[proof->status], proof->status == RC_PROOF_PROVED ? "" : ":",
                      proof->text);
    (void)fflush(stdout);
}

/* In the order of the rules, except that those in doubt wait for their replay. */
static void print_ready(proving *p)
{
    for (size_t i = 0; i < p->tasks.count; i++) {
        task *t = &p->tasks.items[i];
        if (t->process || (!t->is_done && t->proof.status != RC_PROOF_DOUBTED))
            return;
        if (t->is_done && !t->is_printed)
            print_verdict(p, t);
        t->is_printed = t->is_done;
    }
}

/* ---- Workers ---- */

typedef struct work {
    const proving *p;
    task *task;
} work;

static void prove(void *data)
{
    const work *w = data;
    const rc_rule_def *rule = w->p->program->rules.items[w->task->rule];
    rc_proof_settings settings = w->p->settings;
    settings.rank = w->task->rank;
    settings.dropped_guard = w->task->guard;
    if (w->p->folder)
        settings.query_prefix = rc_format(w->p->arena, "%s/%s_%d_", w->p->folder, rule->pass->name,
                                          rc_place_line(rule->place));
    w->task->proof = rc_prove_rule(w->p->arena, w->p->program, w->task->rule, &settings);
}

/* Returns the pipe that the reply comes through. After a failure, the reply is only its message. */
static int start(proving *p, task *t)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || (t->process = fork()) < 0)
        rc_fail(rc_arena_context(p->arena), RC_ERROR_IO, "cannot start a process: %s",
                strerror(errno));
    if (t->process) {
        (void)close(ends[1]);
        t->reply = (rc_text){.arena = p->arena};
        return ends[0];
    }
    rc_context *context = rc_arena_context(p->arena);
    bool has_failed = rc_protect(context, prove, &(work){p, t}) != RC_OK;
    FILE *reply = fdopen(ends[1], "w");
    if (reply && !has_failed)
        (void)fwrite(&t->proof, sizeof t->proof, 1, reply);
    _exit(!reply || fputs(has_failed ? rc_context_message(context) : t->proof.text, reply) < 0 ||
          fclose(reply) != 0 || has_failed);
}

static void finish(proving *p, task *t)
{
    int status;
    bool has_exited = waitpid(t->process, &status, 0) == t->process && WIFEXITED(status);
    if (has_exited && WEXITSTATUS(status) != 0)
        rc_fail(rc_arena_context(p->arena), RC_ERROR_IO, "%s", rc_text_string(&t->reply));
    t->proof = (rc_proof){RC_PROOF_NOT_PROVED, .text = "the prover was stopped by a signal"};
    if (has_exited && t->reply.length >= sizeof t->proof) {
        memcpy(&t->proof, t->reply.bytes, sizeof t->proof);
        t->proof.text = rc_text_string(&t->reply) + sizeof t->proof;
    }
    t->is_done = t->proof.status != RC_PROOF_DOUBTED;
    p->done += t->is_done;
    t->process = 0;
    print_ready(p);
    if (isatty(STDERR_FILENO))
        (void)fprintf(stderr, "\r\033[K%zu of %s", p->done,
                      rc_counted(p->arena, p->tasks.count, "rule"));
}

static void run_tasks(proving *p)
{
    struct pollfd pipes[MAX_JOBS];
    task *running[MAX_JOBS];
    for (size_t next = 0, count = 0; next < p->tasks.count || count;) {
        if (next < p->tasks.count && count < p->jobs) {
            running[count] = &p->tasks.items[next++];
            if (!running[count]->is_done) {
                pipes[count] = (struct pollfd){start(p, running[count]), .events = POLLIN};
                count++;
            }
            continue;
        }
        (void)poll(pipes, count, -1);
        for (size_t i = count; i-- > 0;) {
            char block[4096];
            ssize_t length = pipes[i].revents ? read(pipes[i].fd, block, sizeof block) : -1;
            if (length > 0)
                rc_text_add(&running[i]->reply, (rc_str){block, (size_t)length});
            if (length != 0)
                continue;
            (void)close(pipes[i].fd);
            finish(p, running[i]);
            pipes[i] = pipes[--count];
            running[i] = running[count];
        }
    }
    print_ready(p);
    if (isatty(STDERR_FILENO))
        (void)fputs("\r\033[K", stderr);
}

static bool report(const proving *p)
{
    size_t counts[RC_PROOF_DOUBTED] = {0};
    for (size_t i = 0; i < p->tasks.count; i++)
        counts[p->tasks.items[i].proof.status]++;
    (void)fprintf(stderr, "of %s, %zu proved", rc_counted(p->arena, p->tasks.count, "rule"),
                  counts[0]);
    for (size_t i = 1; i < RC_COUNT(counts); i++)
        if (counts[i])
            (void)fprintf(stderr, ", %zu %s", counts[i], rc_status_names[i]);
    (void)fputs("\n", stderr);
    return !counts[RC_PROOF_REFUTED] &&
           !((p->strict || p->expected) &&
             counts[RC_PROOF_NOT_PROVED] + counts[RC_PROOF_NEVER_APPLIES]);
}

/* Tries each proved rule again without each guard that claims to be there for correctness. */
static bool check_guards(proving *p)
{
    const task *proofs = p->tasks.items;
    size_t count = p->tasks.count, idle = 0;
    memset(&p->tasks, 0, sizeof p->tasks);
    p->done = 0;
    p->settings.only_proves = true;
    p->settings.harness = NULL;
    for (size_t i = 0; i < count; i++) {
        const rc_clause *guard;
        const rc_rule_def *rule = p->program->rules.items[proofs[i].rule];
        for (size_t j = 1;
             proofs[i].proof.status == RC_PROOF_PROVED && (guard = rc_guard_of(rule, j)); j++)
            if (!rc_has_a_reason(guard))
                RC_PUSH(p->arena, &p->tasks,
                        (task){proofs[i].rule, proofs[i].proof.rank, .guard = j});
    }
    run_tasks(p);
    size_t unsettled = 0;
    for (size_t i = 0; i < p->tasks.count; i++) {
        idle += p->tasks.items[i].proof.status == RC_PROOF_PROVED;
        unsettled += p->tasks.items[i].proof.is_out_of_budget;
    }
    (void)fprintf(stderr,
                  "of %s, the proofs need %zu, %zu are idle, and the budget ran out on %zu\n",
                  rc_counted(p->arena, p->tasks.count, "guard"), p->tasks.count - idle - unsettled,
                  idle, unsettled);
    return !idle;
}

int rc_prove_command(rc_command *command)
{
    proving p = {.arena = command->arena};
    read_request(command, &p);
    command->options.prelude =
        rc_path_join(p.arena, rc_stock_rules_folder(p.arena), "meanings.rule");
    if (!(p.program = rc_load_program(command)))
        return EXIT_FAILURE;
    rc_harness *harness = rc_harness_new(p.arena, p.program, p.pass);
    list_tasks(&p, harness);

    /* Compiling the rules takes longer than most proofs, so it waits until one is in doubt. */
    run_tasks(&p);
    if (p.done < p.tasks.count) {
        rc_compile_harness(p.settings.harness = harness);
        run_tasks(&p);
    }
    bool has_passed = report(&p);
    if (p.guards)
        has_passed &= check_guards(&p);
    return has_passed && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
