/* `rulec FILE...` and `rulec build`. */
#include <stdlib.h>

#include "api/destination.h"
#include "base/depfile.h"
#include "base/file.h"
#include "cli/rulec/command.h"
#include "cli/rulec/toolchain.h"
#include "cli/rulec/verdicts.h"
#include "codegen/matcher/emit.h"

typedef struct request {
    const char *output, *depfile, *name, *verdicts;
} request;

static bool is_identifier(const char *name)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return name[0] > '9' && !name[strspn(name, letters)] && !rc_is_reserved_in_c(name);
}

static void check_call(rc_command *command, request wanted)
{
    if (!wanted.output || !wanted.output[0])
        rc_fail_usage(command, "name the output with -o");
    if (!is_identifier(wanted.name))
        rc_fail_usage(command, "'%s' cannot be the name of a C function", wanted.name);
    if (wanted.verdicts && rc_is_same_file(command->arena, wanted.verdicts, wanted.output))
        rc_fail_usage(command, "the output '%s' is the table of verdicts", wanted.output);
    if (wanted.depfile && (strcmp(wanted.depfile, wanted.output) == 0 ||
                           rc_is_same_file(command->arena, wanted.depfile, wanted.output)))
        rc_fail_usage(command, "the output and the depfile are both '%s'", wanted.output);
}

void rc_refuse_to_overwrite(rc_command *command, const rc_program *program, const char *output)
{
    size_t length = strlen(output), suffix = strlen(".rule");
    if (length >= suffix && strcmp(output + length - suffix, ".rule") == 0)
        rc_fail_usage(command, "the output '%s' is named like a rule file", output);
    for (size_t i = 0; i < program->sources.count; i++)
        if (rc_is_same_file(command->arena, output, program->sources.items[i]->path))
            rc_fail_usage(command, "the output '%s' is one of the rule files", output);
    const char *reason = rc_reason_to_keep(command->arena, output, false, NULL);
    if (reason)
        rc_fail_usage(command, "cannot write '%s': %s; choose another path", output, reason);
}

/* Written but not yet committed, so that it appears only if the output does. */
static rc_sink *prepare_depfile(rc_command *command, const rc_program *program, request wanted)
{
    if (!wanted.depfile)
        return NULL;
    rc_refuse_to_overwrite(command, program, wanted.depfile);
    rc_paths sources = {0};
    for (size_t i = 0; i < program->sources.count; i++)
        if (strcmp(program->sources.items[i]->path, "-") != 0)
            RC_PUSH(command->arena, &sources, program->sources.items[i]->path);
    if (wanted.verdicts)
        RC_PUSH(command->arena, &sources, wanted.verdicts);
    rc_text text = {.arena = command->arena};
    rc_text_depfile(&text, wanted.output, sources.items, sources.count);
    rc_sink *sink = rc_sink_open(command->arena, wanted.depfile);
    rc_sink_write(sink, text.bytes, text.length);
    rc_sink_flush(sink);
    return sink;
}

static int translate(rc_command *command, request wanted, bool is_program)
{
    check_call(command, wanted);
    const rc_program *program = rc_load_program(command);
    if (!program)
        return EXIT_FAILURE;
    rc_refuse_to_overwrite(command, program, wanted.output);
    if (wanted.verdicts)
        rc_mark_proved(command->arena, program, wanted.verdicts);
    rc_sink *depfile = prepare_depfile(command, program, wanted);

    rc_c_emitter *emitter = rc_emitter_new(command->arena, program);
    rc_emit_rules(emitter, wanted.name);
    if (is_program) {
        rc_emit_blank(emitter);
        rc_emit_function(emitter, "int main(int argc, char **argv)");
        rc_emit_line(emitter, "return rc_optimizer_main(argc, argv, %s());", wanted.name);
        rc_emit_line(emitter, "}");
        rc_compile_c(command->arena, rc_c_source(emitter), RC_PRODUCT_PROGRAM, wanted.output);
    } else {
        rc_file_write(command->arena, wanted.output, rc_c_source(emitter));
    }
    if (depfile)
        rc_sink_commit(depfile);
    return EXIT_SUCCESS;
}

int rc_compile_command(rc_command *command)
{
    request wanted = {.name = "own_rules"};
    const rc_command_option options[] = {
        {"output", 'o', "FILE", &wanted.output, "where the C goes; - is standard output"},
        {"name", 0, "SYMBOL", &wanted.name, "the function that returns the rules (own_rules)"},
        {"depfile", 0, "FILE", &wanted.depfile, "list the files that were read, for make or ninja"},
        {"verdicts", 0, "FILE", &wanted.verdicts, "which are proved, from rulec prove --table"},
        {0}};
    rc_read_options(
        command,
        "rulec FILE.rule... -o OUT.c          compile rules to C\n"
        "       rulec build FILE.rule... -o PROGRAM  make an optimizer with your rules\n"
        "       rulec test FILE.rule...              run the inline tests\n"
        "       rulec check FILE.rule...             search for counterexamples\n"
        "       rulec prove FILE.rule...             prove the rules with an SMT solver\n"
        "       rulec doc FILE.rule... [-o OUT.md]   describe the passes in Markdown\n\n"
        "Each command has its own --help.",
        options);
    return translate(command, wanted, false);
}

int rc_build_command(rc_command *command)
{
    request wanted = {.name = "own_rules"};
    const rc_command_option options[] = {
        {"output", 'o', "FILE", &wanted.output, "the program"},
        {"depfile", 0, "FILE", &wanted.depfile, "list the files that were read, for make or ninja"},
        {"verdicts", 0, "FILE", &wanted.verdicts, "which are proved, from rulec prove --table"},
        {0}};
    rc_read_options(
        command,
        "rulec build FILE.rule... -o PROGRAM\n\n"
        "Makes a program like rulec-opt, with your rules ahead of the stock ones. It needs a C\n"
        "compiler, which the variable CC can name.",
        options);
    return translate(command, wanted, true);
}
