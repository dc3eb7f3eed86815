/* `rulec doc`: a page of Markdown on the passes, from the comment above each. */
#include <ctype.h>
#include <stdlib.h>

#include "base/file.h"
#include "cli/rulec/command.h"
#include "cli/rulec/verdicts.h"
#include "engine/driver.h"

/* A comment may mark code with backticks. Nothing else in it is markup. */
static void add_prose(rc_text *page, const char *text)
{
    bool is_code = false;
    for (text = rc_printable(page->arena, rc_str_of(text)); *text; text++) {
        bool is_mark = *text == '`' && (is_code || (text[1] != '`' && strchr(text + 1, '`')));
        if (is_mark)
            is_code = !is_code;
        else if (strchr(is_code ? "|" : "\\`*_[]<>&|~$", *text))
            rc_text_add(page, rc_str_of("\\"));
        rc_text_add(page, (rc_str){text, 1});
        if (is_mark && !is_code && text[1] == '`')
            rc_text_add(page, rc_str_of(" "));
    }
}

static void add_name(rc_text *page, const char *name)
{
    add_prose(page, strchr(name, '`') ? name : rc_format(page->arena, "`%s`", name));
}

typedef struct summary {
    size_t rules, inexact_rules, nops;
    size_t verdicts[RC_PROOF_DOUBTED], least_rank;
} summary;

static void add_verdict(summary *rules, const rc_proof *proof)
{
    if (!proof)
        return;
    rules->verdicts[proof->status]++;
    if (proof->status == RC_PROOF_PROVED && (!rules->least_rank || proof->rank < rules->least_rank))
        rules->least_rank = proof->rank;
}

static const summary *summarize(rc_arena *arena, const rc_program *program,
                                const rc_verdicts *table)
{
    summary *summaries = RC_NEW_ARRAY(arena, summary, program->passes.count);
    for (size_t i = 0; i < program->rules.count; i++) {
        const rc_rule_def *rule = program->rules.items[i];
        bool is_first_variant = !i || rc_end_of_variants(program, i - 1) == i;
        const rc_proof *proof = table && is_first_variant ? rc_verdict_on(table, rule) : NULL;
        for (const rc_pass_def *pass = rule->pass; pass; pass = pass->parent) {
            add_verdict(&summaries[pass->index], proof);
            summaries[pass->index].rules++;
            summaries[pass->index].inexact_rules += !!(rule->flags & RC_RULE_INEXACT);
            summaries[pass->index].nops += !!(rule->flags & RC_RULE_NOP);
        }
    }
    return summaries;
}

static void add_note(rc_text *page, size_t some, size_t all, const char *note)
{
    if (some)
        rc_text_printf(page, " *%s%s.*", note, some < all ? ", in part" : "");
}

static void add_verdicts(rc_text *page, summary rules)
{
    const char *separator = " ";
    for (size_t i = 0; i < RC_COUNT(rules.verdicts); i++) {
        if (!rules.verdicts[i])
            continue;
        rc_text_printf(page, "%s%zu %s", separator, rules.verdicts[i], rc_status_names[i]);
        if (i == RC_PROOF_PROVED)
            rc_text_printf(page, " to rank %zu", rules.least_rank);
        separator = ", ";
    }
    rc_text_printf(page, " |");
}

static void add_pass(rc_text *page, const rc_pass_def *pass, summary rules, bool has_verdicts)
{
    rc_text_printf(page, "| ");
    add_name(page, pass->name);
    rc_text_printf(page, " | ");
    add_prose(page, pass->help);
    if (pass->parent) {
        rc_text_printf(page, " Part of ");
        add_name(page, pass->parent->name);
        rc_text_printf(page, ".");
    }
    add_note(page, rules.nops, rules.rules, "In `nops`");
    add_note(page, rules.inexact_rules, rules.rules, "Inexact");
    add_note(page, pass->is_optional, 1, "Optional");
    rc_text_printf(page, " | ");
    add_name(page, pass->place.source->name);
    rc_text_printf(page, " |");
    if (has_verdicts)
        add_verdicts(page, rules);
    rc_text_printf(page, "\n");
}

static void add_stages(rc_text *page, const rc_program *program, const rc_verdicts *table)
{
    const summary *summaries = summarize(page->arena, program, table);
    for (rc_stage stage = 0; stage < RC_STAGE_COUNT; stage++) {
        const char *name = rc_stages[stage].name;
        bool has_heading = false;
        for (size_t j = 0; j < program->passes.count; j++) {
            if (program->passes.items[j]->stage != stage)
                continue;
            if (!has_heading)
                rc_text_printf(
                    page, "\n## %c%s\n\n%s\n\n| Pass | What it does | File |%s\n|---|---|---|%s\n",
                    toupper(*name), name + 1, rc_stages[stage].help, table ? " Rules |" : "",
                    table ? "---|" : "");
            has_heading = true;
            add_pass(page, program->passes.items[j], summaries[j], table);
        }
    }
}

static void add_built_in(rc_text *page)
{
    const rc_rulebook *book = rc_rulebook_new(page->arena, NULL, 0);
    rc_text_printf(page, "\n## Built in\n\nThese are part of the engine, because they are not "
                         "local patterns.\n\n| Pass | What it does |\n|---|---|\n");
    const rc_pass_entry *pass;
    for (size_t i = 0; (pass = rc_rulebook_pass(book, i)); i++) {
        rc_text_printf(page, "| `%s` | ", pass->name);
        add_prose(page, pass->help);
        rc_text_printf(page, " |\n");
    }
}

/* The first that fits a rule's verdict, by its status and a part of its reason. */
static const struct outcome {
    rc_proof_status status;
    const char *part, *heading;
} outcomes[] = {{RC_PROOF_PROVED, "", "Proved"},
                {RC_PROOF_APPROXIMATE, "", "Approximate"},
                {RC_PROOF_NEVER_APPLIES, "", "Never applies within the bounds"},
                {RC_PROOF_REFUTED, "", "Refuted"},
                {RC_PROOF_NOT_PROVED, "has no meaning", "An operator has no meaning"},
                {RC_PROOF_NOT_PROVED, "out of budget", "Out of budget"},
                {RC_PROOF_NOT_PROVED, "the result may", "A goal was not reached"},
                {RC_PROOF_NOT_PROVED, "", "Something is not modelled"},
                {RC_PROOF_DOUBTED, "", "No verdict yet"}};

static const struct outcome *outcome_of(const rc_proof *proof)
{
    const struct outcome *outcome = outcomes;
    while (outcome->status != (proof ? proof->status : RC_PROOF_DOUBTED) ||
           (proof && !strstr(proof->text, outcome->part)))
        outcome++;
    return outcome;
}

static void add_outcome(rc_text *page, const rc_program *program, const rc_verdicts *table,
                        const struct outcome *outcome)
{
    size_t count = 0, *by_pass = RC_NEW_ARRAY(page->arena, size_t, program->passes.count);
    for (size_t i = 0; i < program->rules.count; i = rc_end_of_variants(program, i)) {
        bool fits = outcome_of(rc_verdict_on(table, program->rules.items[i])) == outcome;
        count += fits;
        by_pass[program->rules.items[i]->pass->index] += fits;
    }
    if (!count)
        return;
    rc_text_printf(page, "| %s | %zu |", outcome->heading, count);
    const char *separator = " ";
    for (size_t i = 0; i < program->passes.count && outcome->status != RC_PROOF_PROVED; i++) {
        if (!by_pass[i])
            continue;
        rc_text_add(page, rc_str_of(separator));
        add_name(page, program->passes.items[i]->name);
        if (by_pass[i] > 1)
            rc_text_printf(page, " (%zu)", by_pass[i]);
        separator = ", ";
    }
    rc_text_printf(page, " |\n");
}

static void add_outcomes(rc_text *page, const rc_program *program, const rc_verdicts *table)
{
    rc_text_printf(page, "\n## Verdicts\n\n| Verdict, or why there is no proof | Rules | Passes |\n"
                         "|---|---|---|\n");
    for (size_t i = 0; i < RC_COUNT(outcomes); i++)
        add_outcome(page, program, table, &outcomes[i]);
}

int rc_doc_command(rc_command *command)
{
    const char *output = "-", *built_in = NULL, *verdicts = NULL;
    const rc_command_option options[] = {
        {"output", 'o', "FILE", &output, "where the page goes; by default, standard output"},
        {"built-in", 0, NULL, &built_in, "list the engine's own passes too"},
        {"verdicts", 0, "FILE", &verdicts, "show them, from rulec prove --table"},
        {0}};
    rc_read_options(command,
                    "rulec doc FILE.rule... [-o OUT.md]\n\n"
                    "Describes the passes in Markdown, from the comment above each.",
                    options);
    const rc_program *program = rc_load_program(command);
    if (!program)
        return EXIT_FAILURE;
    rc_refuse_to_overwrite(command, program, output);

    rc_text page = {.arena = command->arena};
    rc_text_printf(
        &page,
        "<!-- Generated by `rulec doc`. Edit the comments in the rule files instead. -->\n"
        "# Passes\n\n"
        "`-p A,B` runs only the passes named, and `--skip A,B` all but those. An *optional*\n"
        "pass runs only when it is named. An *inexact* one gives the same result over the\n"
        "real numbers but may change the last bits, and `--exact` turns it off.\n");
    if (verdicts)
        rc_text_printf(
            &page,
            "\nThe last column counts the verdicts of `rulec prove` on the rules of a pass.\n");
    if (built_in)
        add_built_in(&page);
    const rc_verdicts *table = verdicts ? rc_read_verdicts(command->arena, verdicts) : NULL;
    add_stages(&page, program, table);
    if (table)
        add_outcomes(&page, program, table);
    rc_file_write(command->arena, output, rc_text_str(&page));
    return EXIT_SUCCESS;
}
