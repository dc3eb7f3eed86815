/* One function for the variants of a rule whose C differs only in operators, slots and integers.
 * Each variant lists its own in a table, where the function reads them with rc_varying. */
#include "codegen/matcher/emit.h"

typedef RC_VECTOR(rc_str) constants;

/* Variants with the same skeleton. */
typedef struct family {
    RC_VECTOR(size_t) members; /* indices of rules */
} family;

static bool is_in_word(char letter)
{
    return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= 'a' && letter <= 'z');
}

/* A word, a string literal or one other character. */
static rc_str token_at(const char *code)
{
    size_t length = 1;
    if (*code == '"') {
        while (code[length] != '"')
            length += code[length] == '\\' ? 2 : 1;
        return (rc_str){code, length + 1};
    }
    while (is_in_word(*code) && is_in_word(code[length]))
        length++;
    return (rc_str){code, length};
}

/* The rule's place, and its body without layout and without the constants, which go to `found`. */
static rc_str skeleton_of(rc_c_emitter *e, rc_place place, const char *body, constants *found)
{
    rc_text skeleton = {.arena = e->arena};
    rc_text_printf(&skeleton, "%zu:%u", place.source->index, place.begin);
    bool expects_integers = false;
    for (rc_str token; *body; body += token.length) {
        token = token_at(body);
        expects_integers = rc_str_is(token, "rc_int") || rc_str_is(token, "RC_INTS") ||
                           rc_str_is(token, "RC_DIM") || (expects_integers && *body != ')');
        bool is_int = expects_integers && *body >= '0' && *body <= '9' && token.length < 10;
        bool is_constant = is_int || strncmp(body, "OP_", 3) == 0 || strncmp(body, "SLOT_", 5) == 0;
        if (is_constant)
            RC_PUSH(e->arena, found, token);
        if (*body > ' ')
            rc_text_add(&skeleton, is_constant ? rc_str_of("@") : token);
    }
    return rc_text_str(&skeleton);
}

/* What the members have for one constant of the skeleton. Empty if they agree. */
static rc_str column_at(rc_c_emitter *e, const family *f, const constants *all, size_t position)
{
    rc_text column = {.arena = e->arena};
    bool varies = false;
    for (size_t i = 0; i < f->members.count; i++) {
        rc_str constant = all[f->members.items[i]].items[position];
        varies |= !rc_str_equal(constant, all[f->members.items[0]].items[position]);
        rc_text_printf(&column, "%.*s ", (int)constant.length, constant.bytes);
    }
    return varies ? rc_text_str(&column) : (rc_str){0};
}

/* Emits the first member's body, with a call for each constant that varies. Constants that vary
 * together get one place in the table. */
static void emit_shared_body(rc_c_emitter *e, const family *f, const char *body,
                             const constants *all, rc_rule_code *codes)
{
    const constants *own = &all[f->members.items[0]];
    rc_map calls = {.table.arena = e->arena};
    RC_VECTOR(size_t) varying = {0};
    for (size_t i = 0; i < own->count; i++) {
        rc_str column = column_at(e, f, all, i);
        if (!column.length)
            continue;
        const char **call = (const char **)rc_map_slot(&calls, column);
        if (!*call) {
            *call = rc_format(e->arena, "rc_varying(m, %zu)", varying.count);
            RC_PUSH(e->arena, &varying, i);
        }
        rc_text_printf(&e->text, "%.*s%s", (int)(own->items[i].bytes - body), body, *call);
        body = own->items[i].bytes + own->items[i].length;
    }
    rc_text_add(&e->text, rc_str_of(body));

    for (size_t i = 0; varying.count && i < f->members.count; i++) {
        rc_text row = {.arena = e->arena};
        for (size_t k = 0; k < varying.count; k++) {
            rc_str constant = all[f->members.items[i]].items[varying.items[k]];
            rc_text_printf(&row, "%s%.*s", k ? ", " : "", (int)constant.length, constant.bytes);
        }
        codes[f->members.items[i]].variant = rc_format(e->arena, "(const int[]){%s}", row.bytes);
    }
}

const rc_rule_code *rc_emit_variants(rc_c_emitter *e, const char *const *bodies)
{
    const rc_rule_def *const *rules = e->program->rules.items;
    size_t count = e->program->rules.count;
    constants *all = RC_NEW_ARRAY(e->arena, constants, count);
    family *families = RC_NEW_ARRAY(e->arena, family, count); /* by their first member */
    rc_map by_skeleton = {.table.arena = e->arena};
    for (size_t i = 0; i < count; i++) {
        void **known =
            rc_map_slot(&by_skeleton, skeleton_of(e, rules[i]->place, bodies[i], &all[i]));
        family *f = *known = *known ? *known : &families[i];
        RC_PUSH(e->arena, &f->members, i);
    }

    rc_rule_code *codes = RC_NEW_ARRAY(e->arena, rc_rule_code, count);
    size_t *numbers = RC_NEW_ARRAY(e->arena, size_t, e->program->passes.count);
    for (size_t i = 0; i < count; i++) {
        const family *f = &families[i];
        const rc_pass_def *pass = rules[i]->pass;
        if (!f->members.count)
            continue;
        const char *name =
            rc_global_name(e, rc_format(e->arena, "%s_%zu", pass->name, ++numbers[pass->index]));
        for (size_t k = 0; k < f->members.count; k++)
            codes[f->members.items[k]].function = name;
        rc_emit_quote(e, rules[i]->place, f->members.count == 1 ? rules[i]->variant : "");
        rc_emit_line(e, "static bool %s(rc_match *m, rc_site *root)", name);
        emit_shared_body(e, f, bodies[i], all, codes);
        rc_emit_blank(e);
    }
    return codes;
}
