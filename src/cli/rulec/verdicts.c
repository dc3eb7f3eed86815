#include "cli/rulec/verdicts.h"

#include "base/file.h"

enum { PLACE, PASS, STATUS, RANK, STEPS, REASON, TEXT, COLUMN_COUNT };

const char *const rc_status_names[] = {"proved", "approximate", "never applies", "not proved",
                                       "refuted"};

static rc_str text_of(rc_arena *arena, const rc_rule_def *rule)
{
    return rc_str_of(rc_printable(arena, rc_str_of(rc_place_quote(arena, rule->place, " "))));
}

static rc_str key_of(rc_arena *arena, rc_str pass, rc_str text)
{
    return rc_str_of(
        rc_format(arena, "%.*s\t%.*s", (int)pass.length, pass.bytes, (int)text.length, text.bytes));
}

const char *rc_verdict_row(rc_arena *arena, const rc_rule_def *rule, const rc_proof *proof)
{
    return rc_format(arena, "%s\t%s\t%s\t%zu\t%ju\t%s\t%s\n", rc_place_name(arena, rule->place),
                     rule->pass->name, rc_status_names[proof->status], proof->rank,
                     (uintmax_t)proof->steps, proof->status == RC_PROOF_REFUTED ? "" : proof->text,
                     text_of(arena, rule).bytes);
}

static bool read_row(rc_verdicts *table, rc_str row)
{
    rc_str columns[COLUMN_COUNT];
    for (size_t i = 0; i < TEXT; i++) {
        const char *tab = memchr(row.bytes, '\t', row.length);
        if (!tab)
            return false;
        columns[i] = (rc_str){row.bytes, (size_t)(tab - row.bytes)};
        row = (rc_str){tab + 1, row.length - columns[i].length - 1};
    }
    rc_proof_status status = 0;
    while (status < RC_PROOF_DOUBTED && !rc_str_is(columns[STATUS], rc_status_names[status]))
        status++;
    int64_t rank, steps;
    if (status == RC_PROOF_DOUBTED || !rc_parse_int(columns[RANK], &rank) || rank < 0 ||
        rank > RC_MAX_PROVED_RANK || !rc_parse_int(columns[STEPS], &steps))
        return false;
    rc_proof proof = {status, (size_t)rank, (uint64_t)steps,
                      .text = rc_printable(table->arena, columns[REASON])};
    rc_saved_verdict *saved = RC_NEW(table->arena, rc_saved_verdict);
    *saved = (rc_saved_verdict){proof, columns[PASS]};
    *rc_map_slot(&table->proofs, key_of(table->arena, columns[PASS], row)) = &saved->proof;
    RC_PUSH(table->arena, &table->rows, saved);
    return true;
}

const rc_verdicts *rc_read_verdicts(rc_arena *arena, const char *path)
{
    const rc_file *file = rc_file_open(arena, path);
    const rc_source *source =
        rc_source_of_text(arena, path, (rc_str){(const char *)file->bytes, file->size});
    rc_verdicts *table = RC_NEW(arena, rc_verdicts);
    *table = (rc_verdicts){arena, .proofs.table.arena = arena};
    for (size_t i = 0; i < source->line_starts.count; i++) {
        rc_str row = rc_source_line(source, (int)i + 1);
        if (row.length && !read_row(table, row))
            rc_fail(rc_arena_context(arena), RC_ERROR_ARGUMENT,
                    "%s:%zu is not a line that `rulec prove --table` prints",
                    rc_printable(arena, rc_str_of(path)), i + 1);
    }
    return table;
}

const rc_proof *rc_verdict_on(const rc_verdicts *table, const rc_rule_def *rule)
{
    return rc_map_get(&table->proofs, key_of(table->arena, rc_str_of(rule->pass->name),
                                             text_of(table->arena, rule)));
}

const rc_proof *rc_former_verdict_on(const rc_verdicts *table, const rc_program *program,
                                     size_t rule)
{
    const rc_pass_def *pass = program->rules.items[rule]->pass;
    const rc_proof *own = rc_verdict_on(table, program->rules.items[rule]);
    if (own)
        return own;
    RC_VECTOR(const rc_proof *) spare = {0};
    for (size_t i = 0; i < table->rows.count; i++)
        if (rc_str_is(table->rows.items[i]->pass, pass->name))
            RC_PUSH(table->arena, &spare, &table->rows.items[i]->proof);
    size_t changed = 0, place = 0;
    for (size_t i = 0; i < program->rules.count; i = rc_end_of_variants(program, i)) {
        if (program->rules.items[i]->pass != pass)
            continue;
        const rc_proof *taken = rc_verdict_on(table, program->rules.items[i]);
        size_t kept = 0;
        for (size_t j = 0; j < spare.count; j++)
            if (spare.items[j] != taken)
                spare.items[kept++] = spare.items[j];
        spare.count = kept;
        changed += !taken;
        place += !taken && i < rule;
    }
    return changed == spare.count ? spare.items[place] : NULL;
}

void rc_mark_proved(rc_arena *arena, const rc_program *program, const char *path)
{
    const rc_verdicts *table = rc_read_verdicts(arena, path);
    for (size_t i = 0; i < program->rules.count; i++) {
        const rc_proof *proof = rc_verdict_on(table, program->rules.items[i]);
        if (proof && proof->status == RC_PROOF_PROVED)
            ((rc_rule_def *)program->rules.items[i])->flags |= RC_RULE_PROVED;
    }
}
