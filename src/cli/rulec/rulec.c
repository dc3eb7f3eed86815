/* rulec, the rule compiler. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/rulec/command.h"

enum { EXIT_USAGE = 2 };

static const struct {
    const char *name;
    int (*run)(rc_command *command);
} commands[] = {
    {"build", rc_build_command}, {"test", rc_test_command}, {"check", rc_check_command},
    {"prove", rc_prove_command}, {"doc", rc_doc_command},
};

typedef struct invocation {
    rc_context *context;
    int argc;
    char **argv;
    int status;
} invocation;

static void run(void *data)
{
    invocation *call = data;
    rc_arena *arena = call->context->call;
    rc_command command = {arena, call->argc, call->argv, .diagnostics.arena = arena};
    const char *word = call->argc > 1 ? call->argv[1] : "";
    rc_suggestion suggestion = {.word = rc_str_of(word)};
    for (size_t i = 0; i < RC_COUNT(commands); i++) {
        if (strcmp(word, commands[i].name) == 0) {
            command.argc--;
            command.argv++;
            call->status = commands[i].run(&command);
            return;
        }
        rc_suggest(&suggestion, commands[i].name);
    }
    if (suggestion.best && !strpbrk(word, "./-") && access(word, F_OK) != 0)
        rc_fail_usage(&command, "there is no command '%s'; did you mean '%s'?", word,
                      suggestion.best);
    call->status = rc_compile_command(&command);
}

int main(int argc, char **argv)
{
    invocation call = {rc_context_new(NULL, NULL), argc, argv, EXIT_FAILURE};
    if (!call.context) {
        (void)fputs("rulec: error: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    rc_status status = rc_protect(call.context, run, &call);
    if (status != RC_OK)
        (void)fprintf(stderr, "rulec: error: %s\n", rc_context_message(call.context));
    if (status == RC_ERROR_ARGUMENT)
        (void)fputs("Try 'rulec --help'.\n", stderr);
    rc_context_free(call.context);
    return status == RC_ERROR_ARGUMENT ? EXIT_USAGE : call.status;
}
