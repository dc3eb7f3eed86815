#include "cli/rulec/command.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/rulec/toolchain.h"

/* What getopt_long returns for a file name, and for the first option that has no letter. */
enum { FILE_NAME = 1, FIRST_LONG_OPTION = 256 };

/* A command's options, and the same list in the two forms that getopt_long takes. */
typedef struct option_list {
    RC_VECTOR(rc_command_option) rows;
    RC_VECTOR(struct option) long_options;
    rc_text letters;
} option_list;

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

static void add_options(rc_arena *arena, option_list *list, const rc_command_option *rows)
{
    for (const rc_command_option *row = rows; row->name; row++) {
        int code = row->letter ? row->letter : FIRST_LONG_OPTION + (int)list->rows.count;
        RC_PUSH(arena, &list->rows, *row);
        RC_PUSH(arena, &list->long_options, (struct option){row->name, !!row->form, NULL, code});
        if (row->letter)
            rc_text_printf(&list->letters, "%c%s", row->letter, row->form ? ":" : "");
    }
}

static const char *help_text(rc_arena *arena, const char *usage, const option_list *list)
{
    rc_text text = {.arena = arena};
    rc_text_printf(&text, "usage: %s\n\n", usage);
    for (size_t i = 0; i < list->rows.count; i++) {
        const rc_command_option *row = &list->rows.items[i];
        const char *letter = row->letter ? rc_format(arena, "-%c, ", row->letter) : "";
        const char *flag =
            rc_format(arena, "%s--%s %s", letter, row->name, row->form ? row->form : "");
        rc_text_printf(&text, "  %-17s %s\n", flag, row->help);
    }
    return rc_format(arena,
                     "%s"
                     "  -I DIR            look there for the files that 'use' names\n"
                     "  -Werror           treat warnings as errors\n"
                     "  -Wno-NAME         silence unused-variable, unused-def, hidden-rule or loop",
                     text.bytes);
}

static _Noreturn void refuse_option(rc_command *command, int problem, const option_list *list)
{
    const char *given = command->argv[optind - 1];
    if (problem == ':')
        rc_fail_usage(command, "%s needs a value", given);
    if (optopt && strncmp(given, "--", 2) != 0)
        rc_fail_usage(command, "unknown option '-%c'", optopt);
    rc_suggestion suggestion = {.word = {given + 2, strcspn(given + 2, "=")}};
    for (size_t i = 0; i < list->rows.count; i++)
        rc_suggest(&suggestion, list->rows.items[i].name);
    if (suggestion.best)
        rc_fail_usage(command, "unknown option '%s'; did you mean '--%s'?", given, suggestion.best);
    rc_fail_usage(command, "unknown option '%s'", given);
}

static _Noreturn void answer_and_exit(rc_command *command, const char *answer)
{
    bool is_written = puts(answer) >= 0 && fflush(stdout) == 0;
    rc_context_free(rc_arena_context(command->arena));
    exit(is_written ? EXIT_SUCCESS : EXIT_FAILURE);
}

void rc_read_options(rc_command *command, const char *usage, const rc_command_option *own)
{
    rc_arena *arena = command->arena;
    const char *help = NULL, *version = NULL;
    const rc_command_option shared[] = {
        {"root", 0, "DIR", &command->options.root, "in generated code, name files relative to DIR"},
        {"help", 'h', NULL, &help, "show this"},
        {"version", 0, NULL, &version, "show the version"},
        {0}};
    option_list list = {.letters.arena = arena};
    rc_text_printf(&list.letters, "-:I:W:"); /* the '-' makes getopt_long return FILE_NAME */
    add_options(arena, &list, own);
    add_options(arena, &list, shared);
    RC_PUSH(arena, &list.long_options, (struct option){0});

    for (int code; (code = getopt_long(command->argc, command->argv, list.letters.bytes,
                                       list.long_options.items, NULL)) != -1;) {
        if (code == FILE_NAME)
            RC_PUSH(arena, &command->options.files, optarg);
        else if (code == 'I')
            RC_PUSH(arena, &command->options.folders, optarg);
        else if (code == 'W')
            set_warning(command, optarg);
        else if (code == '?' || code == ':')
            refuse_option(command, code, &list);
        for (size_t i = 0; i < list.rows.count; i++)
            if (code == list.long_options.items[i].val)
                *list.rows.items[i].value = list.rows.items[i].form ? optarg : "";
        if (help || version)
            answer_and_exit(command, help ? help_text(arena, usage, &list) : PACKAGE_STRING);
    }
    while (optind < command->argc)
        RC_PUSH(arena, &command->options.files, command->argv[optind++]);
    if (!command->options.files.count)
        rc_fail_usage(command, "no rule file was given; name at least one FILE.rule");
}

int64_t rc_read_number(rc_command *command, const char *option, const char *digits, int64_t low,
                       int64_t high)
{
    int64_t number;
    if (!rc_parse_int(rc_str_of(digits), &number) || number < low || number > high)
        rc_fail_usage(command, "%s takes a whole number from %jd to %jd, not '%s'", option,
                      (intmax_t)low, (intmax_t)high, digits);
    return number;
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
