#include "engine/rulebook.h"

static const struct {
    const char *name, *help;
} engine_passes[] = {
    [RC_PASS_DEAD_NODES] = {"eliminate_deadend",
                            "Removes nodes, and outputs of an If or a Loop, that nothing uses."},
    [RC_PASS_UNUSED_CONSTANTS] = {"eliminate_unused_initializer",
                                  "Removes initializers that nothing uses."},
    [RC_PASS_DUPLICATE_CONSTANTS] = {"eliminate_duplicate_initializer",
                                     "Merges initializers that have the same bits."},
    [RC_PASS_EXTRACT_CONSTANTS] = {"extract_constant_to_initializer",
                                   "Turns Constant nodes into initializers."},
    [RC_PASS_FOLD] = {"fold_constants",
                      "Computes what does not depend on the inputs, within the growth limit."},
    [RC_PASS_KNOWN_BRANCHES] =
        {"eliminate_if_with_const_cond",
         "Replaces an If by the branch that it takes, or by the only one that can run."},
    [RC_PASS_COMMON_NODES] = {"eliminate_common_subexpression",
                              "Merges nodes that do the same to the same inputs."},
    [RC_PASS_SHARE_SHAPES] = {"share_shapes",
                              "Computes each expression over the dimensions only once."},
    [RC_PASS_NOPS] = {"nops", "Every rule that replaces a node by its first operand."},
};

/* A pass that several sets have is one pass, as the first of them describes it. */
static rc_pass_entry *add_pass(rc_rulebook *book, rc_pass_entry pass)
{
    void **slot = rc_map_slot(&book->passes_by_name, rc_str_of(pass.name));
    if (!*slot) {
        pass.is_optional |= pass.parent && pass.parent->is_optional;
        pass.is_enabled = !pass.is_optional;
        *slot = RC_COPY(book->arena, rc_pass_entry, &pass, 1);
        RC_PUSH(book->arena, &book->passes, *slot);
    }
    return *slot;
}

/* Sets that declare an operator alike share it. Otherwise each keeps its own, as its rules expect.
 */
static rc_str signature_of(rc_arena *arena, const rc_op_name *name)
{
    const rc_declaration *declaration = name->declaration;
    rc_text text = {.arena = arena};
    rc_text_add(&text, rc_str_of(declaration->domain ? declaration->domain : declaration->family));
    rc_text_add(&text, rc_str_of(declaration->domain ? "." : ":"));
    rc_text_add(&text, rc_str_of(name->name));
    rc_text_add(&text, rc_str_of(" -> "));
    rc_text_count(&text, (uint64_t)declaration->output_count);
    for (int i = 0; i < declaration->parameter_count; i++) {
        rc_text_add(&text, rc_str_of(" "));
        rc_text_add(&text, rc_str_of(declaration->parameters[i].name));
    }
    return rc_text_str(&text);
}

static const rc_op *resolve_op(rc_rulebook *book, const rc_rule_set *set, const rc_op_name *name)
{
    if (!name->declaration) {
        const rc_op *op = rc_op_named(rc_str_of(name->name));
        if (!op)
            rc_fail(rc_arena_context(book->arena), RC_ERROR_ARGUMENT,
                    "the rules use the operator %s, which this librulec is too old to know",
                    name->name);
        if (op->operand_count != name->operand_count)
            rc_fail(rc_arena_context(book->arena), RC_ERROR_ARGUMENT,
                    "the rules were compiled for other operands of %s than this librulec knows; "
                    "compile them again with its rulec",
                    name->name);
        return op;
    }
    void **slot = rc_map_slot(&book->declared_by_name, signature_of(book->arena, name));
    if (!*slot) {
        rc_declared_op *declared =
            rc_declared_op_new(book->arena, name, RC_OP_COUNT + book->declared.count);
        declared->set = set;
        RC_PUSH(book->arena, &book->declared, declared);
        *slot = &declared->op;
    }
    return *slot;
}

static const rc_chip *find_chip(const rc_rulebook *book, rc_str name)
{
    for (size_t i = 0; i < book->chips.count; i++)
        if (rc_str_is(name, book->chips.items[i]->name))
            return book->chips.items[i];
    return NULL;
}

void rc_rulebook_add_defaults(rc_rulebook *book, const rc_rules *rules)
{
    for (int i = 0; i < rules->default_count; i++) {
        const rc_default *added = &rules->defaults[i];
        const rc_op *op = rc_op_named(rc_str_of(added->op));
        int operand = op ? rc_op_operand(op, added->operand) : -1;
        if (operand < 0)
            continue; /* it is newer than this librulec, so no node has it */
        if (!book->defaults[op->id])
            book->defaults[op->id] =
                RC_NEW_ARRAY(book->arena, const rc_default *, op->operand_count);
        if (!book->defaults[op->id][operand])
            book->defaults[op->id][operand] = added;
    }
}

static void add_set(rc_rulebook *book, rc_rule_set *set, const rc_rules *rules)
{
    if (rules->version != RC_MATCH_VERSION)
        rc_fail(rc_arena_context(book->arena), RC_ERROR_ARGUMENT,
                "the rules were compiled for version %d of the matcher interface, and this "
                "librulec has version %d; compile them again with its rulec",
                rules->version, RC_MATCH_VERSION);
    rc_rulebook_add_defaults(book, rules);
    set->rules = rules;
    set->ops = RC_NEW_ARRAY(book->arena, const rc_op *, rules->op_count);
    for (int i = 0; i < rules->op_count; i++)
        set->ops[i] = resolve_op(book, set, &rules->ops[i]);

    rc_pass_entry **passes = RC_NEW_ARRAY(book->arena, rc_pass_entry *, rules->pass_count);
    for (int i = 0; i < rules->pass_count; i++) {
        const rc_pass *pass = &rules->passes[i];
        passes[i] = add_pass(book, (rc_pass_entry){
                                       .name = pass->name,
                                       .help = pass->help,
                                       .parent = pass->parent < 0 ? NULL : passes[pass->parent],
                                       .stage = pass->stage,
                                       .is_optional = pass->is_optional,
                                   });
    }
    book->rules.items = rc_reserve(book->arena, book->rules.items, &book->rules.capacity,
                                   book->rules.count + rules->rule_count, sizeof(rc_rule_entry));
    for (int i = 0; i < rules->rule_count; i++) {
        const rc_rule *rule = &rules->rules[i];
        const rc_pass *pass = &rules->passes[rule->pass];
        RC_PUSH(book->arena, &book->rules,
                (rc_rule_entry){.rule = rule,
                                .set = set,
                                .root = set->ops[rule->root],
                                .pass = passes[rule->pass],
                                .stage = pass->stage,
                                .families = pass->families,
                                .opset = pass->opset,
                                .writes_defaults = pass->writes_defaults,
                                .as_nop = RC_MAYBE});
    }
    for (int i = 0; i < rules->chip_count; i++)
        if (!find_chip(book, rc_str_of(rules->chips[i].name)))
            RC_PUSH(book->arena, &book->chips, &rules->chips[i]);
}

rc_rulebook *rc_rulebook_new(rc_arena *arena, const rc_rules *const *sets, size_t count)
{
    rc_rulebook *book = RC_NEW(arena, rc_rulebook);
    book->arena = book->passes_by_name.table.arena = book->declared_by_name.table.arena = arena;
    for (size_t i = 0; i < RC_COUNT(engine_passes); i++)
        add_pass(book, (rc_pass_entry){.name = engine_passes[i].name,
                                       .help = engine_passes[i].help,
                                       .stage = RC_STAGE_CLEAN});
    book->sets = RC_NEW_ARRAY(arena, rc_rule_set, count);
    book->set_count = count;
    for (size_t i = 0; i < count; i++)
        add_set(book, &book->sets[i], sets[i]);
    return book;
}

rc_pass_entry *rc_rulebook_pass(const rc_rulebook *book, size_t index)
{
    return index < book->passes.count ? book->passes.items[index] : NULL;
}

void rc_rulebook_disable_all(rc_rulebook *book)
{
    for (size_t i = 0; i < book->passes.count; i++)
        if (rc_stage_is_optional(book->passes.items[i]->stage))
            book->passes.items[i]->is_enabled = false;
    for (size_t i = 0; i < book->rules.count; i++)
        book->rules.items[i].as_nop = RC_MAYBE;
}

static bool is_within(const rc_pass_entry *inner, const rc_pass_entry *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner;
}

static _Noreturn void no_such_pass(const rc_rulebook *book, rc_str name)
{
    rc_suggestion suggestion = {.word = name};
    for (size_t i = 0; i < book->passes.count; i++)
        rc_suggest(&suggestion, book->passes.items[i]->name);
    rc_fail(rc_arena_context(book->arena), RC_ERROR_ARGUMENT, "there is no pass named '%s'; %s",
            rc_printable(book->arena, name),
            suggestion.best ? rc_format(book->arena, "did you mean '%s'?", suggestion.best)
                            : "--list-passes shows them all");
}

void rc_rulebook_enable(rc_rulebook *book, rc_str name, bool enabled)
{
    const rc_pass_entry *named = rc_map_get(&book->passes_by_name, name);
    if (!named)
        no_such_pass(book, name);
    for (size_t i = 0; i < book->passes.count; i++) {
        rc_pass_entry *pass = book->passes.items[i];
        if (is_within(pass, named))
            pass->is_enabled =
                enabled && (pass->is_enabled || !pass->is_optional || named->is_optional);
    }
    bool is_nops = named == book->passes.items[RC_PASS_NOPS];
    for (size_t i = 0; i < book->rules.count; i++) {
        rc_rule_entry *entry = &book->rules.items[i];
        if (is_nops && entry->rule->flags & RC_RULE_NOP && rc_stage_is_optional(entry->stage) &&
            !entry->pass->is_optional)
            entry->as_nop = enabled ? RC_TRUE : RC_FALSE;
        else if (is_within(entry->pass, named))
            entry->as_nop = RC_MAYBE;
    }
}

bool rc_pass_implies(const char *name, const rc_pass_entry *pass)
{
    const rc_pass_entry *named = pass;
    while (named && strcmp(named->name, name) != 0)
        named = named->parent;
    return named && (!pass->is_optional || named->is_optional);
}

bool rc_rule_is_enabled(const rc_rule_entry *entry)
{
    return entry->as_nop == RC_MAYBE ? entry->pass->is_enabled : entry->as_nop == RC_TRUE;
}

const char *rc_rule_describe(rc_arena *arena, const rc_rule_entry *entry)
{
    return rc_format(arena, "%s (%s:%d)", entry->pass->name,
                     rc_printable(arena, rc_str_of(entry->rule->file)), entry->rule->line);
}

const rc_chip *rc_rulebook_chip(const rc_rulebook *book, size_t index)
{
    return index < book->chips.count ? book->chips.items[index] : NULL;
}

const rc_chip *rc_rulebook_chip_named(const rc_rulebook *book, rc_str name)
{
    const rc_chip *chip = find_chip(book, name);
    if (chip)
        return chip;
    rc_text names = {.arena = book->arena};
    for (size_t i = 0; i < book->chips.count; i++)
        rc_text_printf(&names, "%s%s", i ? ", " : "", book->chips.items[i]->name);
    rc_fail(rc_arena_context(book->arena), RC_ERROR_ARGUMENT,
            "there is no chip named '%s'; the rules have %s", rc_printable(book->arena, name),
            names.length ? rc_text_string(&names) : "none");
}

const rc_op *rc_rulebook_op(const rc_rulebook *book, size_t id)
{
    if (id < RC_OP_COUNT)
        return &rc_ops[id];
    return id - RC_OP_COUNT < book->declared.count ? &book->declared.items[id - RC_OP_COUNT]->op
                                                   : NULL;
}

bool rc_rulebook_lowers(const rc_rulebook *book, const rc_chip *chip, const rc_op *root)
{
    for (size_t i = 0; i < book->rules.count; i++) {
        const rc_rule_entry *entry = &book->rules.items[i];
        if (entry->stage == RC_STAGE_LOWER && (!root || entry->root == root) &&
            rc_rule_is_for(entry, chip))
            return true;
    }
    return false;
}
