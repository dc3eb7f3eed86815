/* The whole file: a function for each rule, and the tables that librulec reads. */
#include "codegen/matcher/emit.h"

/* ---- Rules ---- */

static const char *rule_body(rc_c_emitter *e, const rc_rule_def *rule)
{
    rc_text before = rc_begin_aside(e);
    rc_emit_body(e);
    rc_note_reads(e, rule->pattern);
    rc_note_clause_reads(e, &rule->clauses);
    rc_note_reads(e, rule->result);

    rc_agenda agenda = rc_agenda_of(e, rule);
    rc_emit_root_pattern(e, rule, &agenda);
    rc_emit_remainder(e, &agenda, rule);
    rc_emit_line(e, "}");
    return rc_end_aside(e, before);
}

static const rc_rule_code *emit_functions(rc_c_emitter *e)
{
    size_t count = e->program->rules.count;
    const char **bodies = RC_NEW_ARRAY(e->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        bodies[i] = rule_body(e, e->program->rules.items[i]);
    return rc_emit_variants(e, bodies);
}

/* ---- Tables ---- */

/* Rows are collected first, because making one may emit the functions that it names. */
typedef RC_VECTOR(const char *) table_rows;
#define ADD_ROW(e, rows, ...) RC_PUSH((e)->arena, rows, rc_format((e)->arena, __VA_ARGS__))

/* Emits nothing for no rows, since C has no empty arrays. */
static void emit_table(rc_c_emitter *e, const char *heading, const table_rows *rows)
{
    if (!rows->count)
        return;
    rc_emit_line(e, "%s {", heading);
    for (size_t i = 0; i < rows->count; i++)
        rc_emit_line(e, "%s,", rows->items[i]);
    rc_emit_line(e, "};");
    rc_emit_blank(e);
}

static void emit_operator_constants(rc_c_emitter *e)
{
    table_rows rows = {0};
    for (size_t i = 0; i < e->program->operators.count; i++)
        ADD_ROW(e, &rows, "%s", rc_operator_constant(e, e->program->operators.items[i]));
    emit_table(e, "enum", &rows);
}

static void emit_declarations(rc_c_emitter *e)
{
    table_rows chips = {0}, defaults = {0}, ops = {0};
    for (size_t i = 0; i < e->program->chips.count; i++) {
        const rc_chip_def *chip = e->program->chips.items[i];
        const rc_chip *traits = &chip->traits;
        ADD_ROW(e, &chips,
                "{%s, %s, .family = %s, .emit = %s, .domain = %s, .min_opset = %d, "
                ".runs_onnx = %s}",
                rc_c_string(e, chip->name), rc_emit_chip(e, chip), rc_c_string(e, traits->family),
                rc_c_string(e, traits->emit), rc_c_string(e, traits->domain), traits->min_opset,
                traits->runs_onnx ? "true" : "false");
    }
    emit_table(e, "static const rc_chip chip_table[] =", &chips);
    for (size_t i = 0; i < e->program->defaults.count; i++) {
        const rc_default_def *def = &e->program->defaults.items[i];
        ADD_ROW(e, &defaults, "{\"%s\", \"%s\", %s}", def->node->op->name,
                def->node->op->operands[def->operand].name, rc_emit_default(e, def));
    }
    emit_table(e, "static const rc_default default_table[] =", &defaults);
    for (size_t i = 0; i < e->program->operators.count; i++) {
        const rc_operator *op = e->program->operators.items[i];
        ADD_ROW(e, &ops, "[%s] = {%s, %d, %s%s}", rc_operator_constant(e, op),
                rc_c_string(e, op->def ? op->def->op_type : op->name), op->operand_count,
                op->def ? "&" : "", op->def ? rc_emit_op(e, op) : "NULL");
    }
    emit_table(e, "static const rc_op_name op_table[] =", &ops);
}

static const char *stage_constant(rc_c_emitter *e, rc_stage stage)
{
    char *name = RC_COPY(e->arena, char, rc_stages[stage].name, strlen(rc_stages[stage].name) + 1);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter - 'a' + 'A');
    return name;
}

static const char *families_field(rc_c_emitter *e, const char *const *families)
{
    if (!families)
        return "";
    rc_text items = {.arena = e->arena};
    for (; *families; families++)
        rc_text_printf(&items, "%s, ", rc_c_string(e, *families));
    return rc_format(e->arena, ", .families = (const char *const[]){%sNULL}", items.bytes);
}

static void emit_passes(rc_c_emitter *e)
{
    table_rows rows = {0};
    for (size_t i = 0; i < e->program->passes.count; i++) {
        const rc_pass_def *pass = e->program->passes.items[i];
        ADD_ROW(e, &rows,
                "[%zu] = {.name = %s, .help = %s, .parent = %d, .stage = RC_STAGE_%s%s%s%s%s}", i,
                rc_c_string(e, pass->name), rc_c_string(e, pass->help),
                pass->parent ? (int)pass->parent->index : -1, stage_constant(e, pass->stage),
                pass->opset ? rc_format(e->arena, ", .opset = %d", pass->opset) : "",
                pass->is_optional ? ", .is_optional = true" : "",
                pass->writes_defaults ? ", .writes_defaults = true" : "",
                families_field(e, pass->families));
    }
    emit_table(e, "static const rc_pass pass_table[] =", &rows);
}

static const char *flag_names(rc_c_emitter *e, unsigned flags)
{
    static const char separator[] = " | ";
    const char *names =
        rc_format(e->arena, "%s%s%s%s%s%s", flags & RC_RULE_INEXACT ? " | RC_RULE_INEXACT" : "",
                  flags & RC_RULE_SHARED ? " | RC_RULE_SHARED" : "",
                  flags & RC_RULE_NOP ? " | RC_RULE_NOP" : "",
                  flags & RC_RULE_LAYOUT ? " | RC_RULE_LAYOUT" : "",
                  flags & RC_RULE_ROOTS ? " | RC_RULE_ROOTS" : "",
                  flags & RC_RULE_PROVED ? " | RC_RULE_PROVED" : "");
    return flags ? names + strlen(separator) : "0";
}

/* The depth of a pattern in nodes. `levels` gets the depth at which each variable is bound. */
static int pattern_depth(const rc_expr *pattern, int above, int *levels)
{
    if (pattern->kind == RC_EXPR_BINDING && above > levels[pattern->variable->index])
        levels[pattern->variable->index] = above;
    above += pattern->kind == RC_EXPR_NODE;
    int deepest = above;
    for (size_t i = 0; i < pattern->count; i++) {
        int depth = pattern_depth(pattern->items[i], above, levels);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest;
}

static int rule_depth(const rc_rule_def *rule, int *levels)
{
    int deepest = pattern_depth(rule->pattern, 0, levels);
    for (size_t i = 0; i < rule->clauses.count; i++) {
        const rc_clause *clause = &rule->clauses.items[i];
        const rc_expr *value = clause->value;
        int above = value->kind == RC_EXPR_VARIABLE ? levels[value->variable->index] : deepest;
        if (clause->variable)
            levels[clause->variable->index] = above;
        int depth = clause->pattern ? pattern_depth(clause->pattern, above, levels) : 0;
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest;
}

static const char *result_operator(rc_c_emitter *e, const rc_expr *result)
{
    result = rc_expr_body(result);
    return result->kind == RC_EXPR_NODE ? rc_operator_constant(e, result->op) : "-1";
}

static const char *tolerance_field(rc_c_emitter *e, rc_approximation tolerance)
{
    if (tolerance.absolute + tolerance.relative == 0)
        return "";
    rc_text amount = {.arena = e->arena};
    rc_text_real(&amount, tolerance.absolute + tolerance.relative, false);
    return rc_format(e->arena, ", .tolerance.%s = %s",
                     tolerance.relative > 0 ? "relative" : "absolute", amount.bytes);
}

/* A name for the file's name, which many rows have. */
static const char *emit_file_name(rc_c_emitter *e, const rc_source *source, rc_map *names)
{
    const char **name = (const char **)rc_map_slot(names, rc_str_of(source->name));
    if (!*name) {
        *name = rc_global_name(e, "file");
        rc_emit_line(e, "static const char %s[] = %s;", *name, rc_c_string(e, source->name));
    }
    return *name;
}

static void emit_rule_table(rc_c_emitter *e, const rc_rule_code *codes)
{
    int *levels = RC_NEW_ARRAY(e->arena, int, e->program->variable_count);
    rc_map files = {.table.arena = e->arena};
    table_rows rows = {0};
    for (size_t i = 0; i < e->program->rules.count; i++) {
        const rc_rule_def *rule = e->program->rules.items[i];
        const char *file = emit_file_name(e, rule->place.source, &files);
        const char *variant = codes[i].variant;
        unsigned flags = rule->flags | (rc_chooses_roots(rule) ? RC_RULE_ROOTS : 0);
        ADD_ROW(e, &rows, "{%s, %s, %zu, %s, %s, %d, %s, %s, %d%s%s%s}", codes[i].function,
                rc_operator_constant(e, rule->root), rule->pass->index, flag_names(e, flags), file,
                rc_place_line(rule->place), result_operator(e, rule->result),
                rc_emit_outline(e, rule), rule_depth(rule, levels), variant ? ", " : "",
                variant ? variant : "", tolerance_field(e, rule->tolerance));
    }
    rc_emit_blank(e);
    if (rows.count)
        rc_emit_line(e,
                     "/* apply, root, pass, flags, file, line, builds, outline, depth, variant */");
    emit_table(e, "static const rc_rule rule_table[] =", &rows);
}

static void emit_entry(rc_c_emitter *e, const char *name)
{
    const rc_program *program = e->program;
    const struct {
        const char *field, *item;
        size_t count;
    } tables[] = {{"ops", "op", program->operators.count},
                  {"passes", "pass", program->passes.count},
                  {"rules", "rule", program->rules.count},
                  {"chips", "chip", program->chips.count},
                  {"defaults", "default", program->defaults.count}};
    rc_emit_function(e, "const rc_rules *%s(void)", name);
    rc_emit_line(e, "static const rc_rules set = {");
    rc_emit_line(e, ".version = %d,", RC_MATCH_VERSION);
    for (size_t i = 0; i < RC_COUNT(tables); i++)
        if (tables[i].count)
            rc_emit_line(e, ".%s = %s_table, .%s_count = %zu,", tables[i].field, tables[i].item,
                         tables[i].item, tables[i].count);
    if (strcmp(name, "rc_stock_rules") == 0)
        rc_emit_line(e, ".is_stock = true,");
    rc_emit_line(e, "};");
    rc_emit_line(e, "return &set;");
    rc_emit_line(e, "}");
}

void rc_emit_rules(rc_c_emitter *e, const char *name)
{
    rc_global_name(e, name);
    rc_emit_line(e, "const rc_rules *%s(void);", name);
    rc_emit_blank(e);
    const rc_rule_code *codes = emit_functions(e);
    emit_declarations(e);
    emit_passes(e);
    emit_rule_table(e, codes);
    emit_entry(e, name);
}

rc_str rc_c_source(rc_c_emitter *e)
{
    rc_text rest = rc_begin_aside(e);
    rc_emit_line(e, "/* Generated by rulec. Edit the rule files instead. */");
    rc_emit_line(e, "#include <math.h>");
    rc_emit_blank(e);
    rc_emit_line(e, "#include <rulec_match.h>");
    rc_emit_blank(e);
    rc_emit_line(e, "#pragma GCC diagnostic ignored \"-Wmissing-field-initializers\"");
    rc_emit_blank(e);
    emit_operator_constants(e);
    if (e->slots.length)
        rc_text_printf(&e->text, "enum {\n%s};\n\n", e->slots.bytes);
    for (rc_dtype dtype = 0; dtype <= RC_HF8; dtype++)
        if (rc_dtype_in(dtype, e->dtypes))
            rc_emit_line(e, "#define IS_%s (UINT64_C(1) << %d)", rc_dtype_name(dtype), dtype);
    if (e->dtypes)
        rc_emit_blank(e);
    rc_text_add(&e->text, rc_text_str(&e->defs));
    rc_text_add(&e->text, rc_text_str(&rest));
    return rc_text_str(&e->text);
}
