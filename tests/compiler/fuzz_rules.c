/* A libFuzzer harness for the scanner, the parser, the analyzer and the emitter. To run it:
 *
 *   configure CC=clang CFLAGS='-g -O1 -fsanitize=fuzzer-no-link,address,undefined'
 *   make fuzz-rules FUZZ_SECONDS=1200 */
#include "tests/compiler/fuzz_rules.h"

#include <stdlib.h>

#include "codegen/matcher/emit.h"
#include "compiler/compile.h"

typedef struct trial {
    rc_context *context;
    rc_str text;
} trial;

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Whatever the rules say, the C is in ASCII, and its brackets, strings and comments all end. */
static void require_well_formed(const char *code)
{
    int depth = 0;
    for (const char *next = code; *next; next++)
        require(*next == '\n' || *next == '\t' || (*next >= ' ' && *next <= '~'));
    for (const char *next = code; *next; next++) {
        if (strncmp(next, "/*", 2) == 0) {
            require((next = strstr(next + 2, "*/")));
            next++;
        } else if (*next == '"') {
            while (*++next != '"') {
                require(*next && *next != '\n');
                next += *next == '\\';
            }
        } else {
            depth += !!strchr("({[", *next) - !!strchr(")}]", *next);
            require(depth >= 0);
        }
    }
    require(depth == 0);
}

static bool is_invalid(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_INVALID;
}

static void compile(void *data)
{
    const trial *t = data;
    rc_arena *arena = t->context->call;
    rc_diagnostics diagnostics = {.arena = arena};
    const rc_program *program = rc_compile_text(arena, "fuzz.rule", t->text, &diagnostics);
    rc_text messages = {.arena = arena};
    rc_diagnostics_print(&diagnostics, &messages);
    require(program || strstr(rc_text_string(&messages), ": error: "));
    if (!program)
        return;

    for (size_t i = 0; i < program->rules.count; i++)
        require(!rc_expr_find(program->rules.items[i]->pattern, is_invalid, NULL) &&
                !rc_expr_find(program->rules.items[i]->result, is_invalid, NULL));
    rc_c_emitter *emitter = rc_emitter_new(arena, program);
    rc_emit_rules(emitter, "rules");
    require_well_formed(rc_c_source(emitter).bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    trial t = {rc_context_new(NULL, NULL), {(const char *)bytes, size}};
    require(t.context);
    rc_protect(t.context, compile, &t);
    rc_context_free(t.context);
    return 0;
}
