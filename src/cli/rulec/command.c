#include "cli/rulec/command.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/rulec/toolchain.h"

enum { OPTION_ROOT = 512, OPTION_VERSION };

static const struct option common_long_options[] = {{"help", no_argument, NULL, 'h'},
                                                    {"version", no_argument, NULL, OPTION_VERSION},
                                                    {"root", required_argument, NULL, OPTION_ROOT},
                                                    {0}};

static const char common_help[] =
    "  -I DIR            look there for the files that 'use' names\n"
    "  --root DIR        in generated code, name files relative to DIR\n"
    "  -Werror           treat warnings as errors\n"
    "  -Wno-NAME         silence unused-variable, unused-def, hidden-rule or loop\n"
    "  -h, --help        show this\n"
    "  --version         show the version\n";

void rc_fail_usage(rc_command *command, const char *format, ...)
{
    rc_text message = {.arena = command->arena};
    va_list arguments;
    va_start(arguments, format);
    rc_text_vprintf(&message, format, arguments);
    va_end(arguments);
    rc_fail(rc_arena_context(command->arena), RC_ERROR_ARGUMENT, "%s",
            rc_printable(command->arena, rc_text_str(&message)));
}

static void set_warning(rc_command *command, const char *word)
{
    bool is_off = strncmp(word, "no-", 3) == 0;
    rc_suggestion suggestion = {.word = rc_str_of(is_off ? word + 3 : word)};
    bool is_known = rc_str_is(suggestion.word, "error");
    if (is_known)
        command->diagnostics.warnings_are_errors = !is_off;
    for (int i = 0; i < RC_WARNING_COUNT; i++) {
        const char *name = rc_warning_name((rc_warning)i);
        rc_suggest(&suggestion, name);
        if (rc_str_is(suggestion.word, name) || rc_str_is(suggestion.word, "all")) {
            command->diagnostics.is_silenced[i] = is_off;
            is_known = true;
        }
    }
    if (!is_known)
        rc_fail_usage(command, "there is no warning named '%s'%s%s", suggestion.word.bytes,
                      suggestion.best ? "; " : "",
                      rc_did_you_mean(command->arena, &suggestion, ""));
}

static const struct option *all_long_options(rc_arena *arena, const struct option *own)
{
    size_t count = 0;
    while (own && own[count].name)
        count++;
    struct option *long_options =
        RC_NEW_ARRAY(arena, struct option, count + RC_COUNT(common_long_options));
    for (size_t i = 0; i < count + RC_COUNT(common_long_options); i++)
        long_options[i] = i < count ? own[i] : common_long_options[i - count];
    return long_options;
}

static _Noreturn void refuse_option(rc_command *command, int problem,
                                    const struct option *long_options)
{
    const char *given = command->argv[optind - 1];
    if (problem == ':')
        rc_fail_usage(command, "%s needs a value", given);
    if (optopt && strncmp(given, "--", 2) != 0)
        rc_fail_usage(command, "unknown option '-%c'", optopt);
    rc_suggestion suggestion = {.word = {given + 2, strcspn(given + 2, "=")}};
    for (; long_options->name; long_options++)
        rc_suggest(&suggestion, long_options->name);
    if (suggestion.best)
        rc_fail_usage(command, "unknown option '%s'; did you mean '--%s'?", given, suggestion.best);
    rc_fail_usage(command, "unknown option '%s'", given);
}

static _Noreturn void answer_and_exit(rc_command *command, const char *first, const char *second)
{
    bool is_written = printf("%s%s", first, second) >= 0 && fflush(stdout) == 0;
    rc_context_free(rc_arena_context(command->arena));
    exit(is_written ? EXIT_SUCCESS : EXIT_FAILURE);
}

int rc_next_option(rc_command *command, const char *letters, const struct option *long_options)
{
    enum { FILE_NAME = 1 }; /* what the leading '-' makes getopt return */
    rc_arena *arena = command->arena;
    letters = rc_format(arena, "-:hI:W:%s", letters);
    long_options = all_long_options(arena, long_options);
    for (int option;
         (option = getopt_long(command->argc, command->argv, letters, long_options, NULL)) != -1;) {
        if (option == FILE_NAME)
            RC_PUSH(arena, &command->options.files, optarg);
        else if (option == 'I')
            RC_PUSH(arena, &command->options.folders, optarg);
        else if (option == 'W')
            set_warning(command, optarg);
        else if (option == OPTION_ROOT)
            command->options.root = optarg;
        else if (option == 'h')
            answer_and_exit(command, command->help, common_help);
        else if (option == OPTION_VERSION)
            answer_and_exit(command, PACKAGE_STRING, "\n");
        else if (option == '?' || option == ':')
            refuse_option(command, option, long_options);
        else
            return option;
    }
    while (optind < command->argc)
        RC_PUSH(arena, &command->options.files, command->argv[optind++]);
    if (!command->options.files.count)
        rc_fail_usage(command, "no rule file was given; name at least one FILE.rule");
    return -1;
}

const rc_program *rc_load_program(rc_command *command)
{
    RC_PUSH(command->arena, &command->options.folders, rc_stock_rules_folder(command->arena));
    const rc_program *program =
        rc_compile(command->arena, &command->options, &command->diagnostics);
    rc_text messages = {.arena = command->arena};
    rc_diagnostics_print(&command->diagnostics, &messages);
    (void)fputs(rc_text_string(&messages), stderr);
    return program;
}
