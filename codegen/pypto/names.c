/* Python identifiers made from the model's names. */
#include "codegen/pypto/emitter.h"

enum { LONGEST_NAME = 32 };

/* Python's keywords, and the names that the generated files use. */
static const char reserved[] =
    "and as assert async await break class continue def del elif else except finally for from "
    "global if import in is lambda nonlocal not or pass raise return try while with yield "
    "device float int kernels pypto range runtime torch weights";

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_alphanumeric(char c)
{
    return is_digit(c) || is_upper(c) || (c >= 'a' && c <= 'z');
}

rc_scope rc_scope_new(rc_arena *arena)
{
    rc_scope scope = {arena, {.table.arena = arena}};
    for (const char *word = reserved; *word; word += *word == ' ') {
        size_t length = strcspn(word, " ");
        *rc_map_slot(&scope.taken, (rc_str){word, length}) = RC_NEW(arena, size_t);
        word += length;
    }
    return scope;
}

static void add_words(rc_text *text, rc_str name)
{
    size_t start = name.length > LONGEST_NAME ? name.length - LONGEST_NAME : 0;
    while (start && start < name.length && is_alphanumeric(name.bytes[start - 1]))
        start++;
    for (size_t i = start; i < name.length; i++) {
        char c = name.bytes[i];
        if (!is_alphanumeric(c) || (!text->length && is_digit(c)))
            continue;
        bool begins_word = text->length && i > 0 && !is_alphanumeric(name.bytes[i - 1]);
        rc_text_printf(text, "%s%c", begins_word ? "_" : "", is_upper(c) ? c - 'A' + 'a' : c);
    }
}

const char *rc_identifier_words(rc_arena *arena, rc_str name)
{
    rc_text words = {.arena = arena};
    add_words(&words, name);
    return words.length ? rc_text_string(&words) : "";
}

rc_str rc_module_of(rc_str name)
{
    while (name.length && name.bytes[--name.length] != '/')
        continue;
    return name;
}

const char *rc_scope_name(rc_scope *scope, rc_str name, const char *fallback)
{
    const char *words = rc_identifier_words(scope->arena, name);
    const char *stem = *words ? words : fallback, *identifier = stem;
    size_t *repeats = rc_map_get(&scope->taken, rc_str_of(stem));
    while (repeats && rc_map_get(&scope->taken, rc_str_of(identifier)))
        identifier = rc_format(scope->arena, "%s_%zu", stem, ++*repeats + 1);
    *rc_map_slot(&scope->taken, rc_str_of(identifier)) = RC_NEW(scope->arena, size_t);
    return identifier;
}

/* The part of their names that all the nodes share, up to a separator. */
static rc_str common_prefix(const rc_nodes *nodes)
{
    rc_str prefix = nodes->items[0]->name;
    for (size_t i = 1; i < nodes->count; i++) {
        rc_str name = nodes->items[i]->name;
        size_t length = 0;
        while (length < prefix.length && length < name.length &&
               prefix.bytes[length] == name.bytes[length])
            length++;
        prefix.length = length;
    }
    while (prefix.length && prefix.bytes[prefix.length - 1] != '/')
        prefix.length--;
    return prefix;
}

rc_names rc_source_names(rc_arena *arena, const rc_nodes *nodes)
{
    rc_names names = {0};
    rc_arena *scratch = rc_arena_new(arena);
    rc_map seen = {.table.arena = scratch};
    for (size_t i = 0; i < nodes->count; i++) {
        void **slot = rc_map_slot(&seen, nodes->items[i]->name);
        if (!*slot)
            RC_PUSH(arena, &names, nodes->items[i]->name);
        *slot = nodes->items[i];
    }
    rc_arena_free(scratch);
    return names;
}

const rc_launch *rc_launch_of(const rc_plan *plan, const rc_kernel *kernel)
{
    return &plan->launches.items[kernel->first_launch];
}

void rc_add_comment_text(rc_text *text, rc_str name)
{
    for (size_t i = 0; i < name.length; i++) {
        unsigned char c = (unsigned char)name.bytes[i];
        rc_text_printf(text, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
    }
}

/* What to name a kernel after: its nodes' common prefix, its last matmul or its last node. */
static rc_str subject_of(const rc_plan *plan, const rc_kernel *kernel)
{
    const rc_nodes *nodes = &rc_launch_of(plan, kernel)->nodes;
    rc_str prefix = common_prefix(nodes), subject = nodes->items[nodes->count - 1]->name;
    for (size_t i = 0; i < kernel->steps.count; i++)
        if (kernel->steps.items[i].unit == RC_UNIT_CUBE)
            subject = kernel->steps.items[i].node->name;
    return prefix.length > 1 && !rc_str_equal(nodes->items[0]->name, subject) ? prefix : subject;
}

void rc_name_kernels_and_weights(rc_pypto_emitter *emitter)
{
    rc_arena *arena = emitter->arena;
    const rc_plan *plan = emitter->plan;
    emitter->kernel_names = RC_NEW_ARRAY(arena, const char *, plan->kernels.count);
    for (size_t i = 0; i < plan->kernels.count; i++) {
        rc_text name = {.arena = arena};
        add_words(&name, subject_of(plan, plan->kernels.items[i]));
        emitter->kernel_names[i] =
            rc_format(arena, "k%zu%s%s", i, name.length ? "_" : "", rc_text_string(&name));
    }

    rc_scope scope = rc_scope_new(arena);
    emitter->weight_names = RC_NEW_ARRAY(arena, const char *, plan->model->value_count);
    for (size_t i = 0; i < plan->weights.count; i++) {
        const rc_value *weight = plan->weights.items[i];
        emitter->weight_names[weight->id] = rc_scope_name(&scope, weight->name, "weight");
    }
}
