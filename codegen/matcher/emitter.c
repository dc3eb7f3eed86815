/* Lines, names and variables in the generated C. */
#include "codegen/matcher/emit.h"

enum { INDENT = 4 /* columns to a tab */, WIDTH = 100 };

rc_c_emitter *rc_emitter_new(rc_arena *arena, const rc_program *program)
{
    rc_c_emitter *emitter = RC_NEW(arena, rc_c_emitter);
    emitter->arena = emitter->text.arena = emitter->globals.table.arena = arena;
    emitter->locals.table.arena = emitter->slots.arena = emitter->defs.arena = arena;
    emitter->slot_numbers.table.arena = emitter->def_names.table.arena = arena;
    emitter->outline_names.table.arena = arena;
    emitter->program = program;
    emitter->variables = RC_NEW_ARRAY(arena, rc_local, program->variable_count);
    emitter->variable_count = emitter->variable_capacity = program->variable_count;
    return emitter;
}

/* ---- Lines ---- */

static void add_indented(rc_c_emitter *e, int indent, rc_str piece)
{
    static const char tabs[] = "\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t";
    size_t depth = (size_t)indent / INDENT;
    rc_text_add(&e->text, (rc_str){tabs, depth < sizeof tabs ? depth : sizeof tabs - 1});
    rc_text_add(&e->text, piece);
    rc_text_add(&e->text, rc_str_of("\n"));
}

/* The length of the part to put on one line: up to the least nested comma or bar that leaves the
 * line reasonably full, or else up to the nearest one. */
static size_t first_part(rc_str line, size_t room)
{
    size_t best = line.length;
    int depth = 0, best_depth = 0;
    bool is_in_string = false;
    for (size_t i = 0; line.length > room && i + 1 < line.length; i++) {
        char letter = line.bytes[i];
        if (i >= room && best < line.length)
            break;
        if (is_in_string) {
            i += letter == '\\';
            is_in_string = letter != '"';
        } else if ((letter == ',' || (letter == '|' && line.bytes[i + 1] == ' ')) &&
                   (best == line.length || best < room / 3 || depth <= best_depth)) {
            best = i + 1;
            best_depth = depth;
        } else {
            is_in_string = letter == '"';
            depth += (letter == '(' || letter == '{') - (letter == ')' || letter == '}');
        }
    }
    return best;
}

void rc_emit_line(rc_c_emitter *e, const char *format, ...)
{
    rc_text *whole = &e->line;
    whole->arena = e->arena;
    whole->length = 0;
    va_list arguments;
    va_start(arguments, format);
    rc_text_vprintf(whole, format, arguments);
    va_end(arguments);

    rc_str line = rc_text_str(whole);
    e->indent -= line.bytes[0] == '}';
    for (int indent = e->indent * INDENT; line.length; indent = (e->indent + 2) * INDENT) {
        size_t length = first_part(line, indent < WIDTH / 2 ? (size_t)(WIDTH - indent) : WIDTH / 2);
        add_indented(e, indent, (rc_str){line.bytes, length});
        length += length < line.length && line.bytes[length] == ' ';
        line = (rc_str){line.bytes + length, line.length - length};
    }
    e->indent += whole->length && whole->bytes[whole->length - 1] == '{';
}

void rc_emit_blank(rc_c_emitter *e)
{
    rc_text_add(&e->text, rc_str_of("\n"));
}

void rc_emit_unless(rc_c_emitter *e, const char *failure, const char *statement)
{
    rc_emit_line(e, "if (%s)", failure);
    e->indent++;
    rc_emit_line(e, "%s", statement);
    e->indent--;
}

rc_text rc_begin_aside(rc_c_emitter *e)
{
    rc_text before = e->text;
    e->text = (rc_text){.arena = e->arena};
    return before;
}

const char *rc_end_aside(rc_c_emitter *e, rc_text before)
{
    const char *aside = rc_text_string(&e->text);
    e->text = before;
    return aside;
}

/* Adds the printable ASCII that `text` begins with, up to any of `special`. Returns the rest. */
static const char *add_plain(rc_text *to, const char *text, const char special[static 3])
{
    const char *end = text;
    while (*end >= ' ' && *end <= '~' && *end != special[0] && *end != special[1] &&
           *end != special[2])
        end++;
    rc_text_add(to, (rc_str){text, (size_t)(end - text)});
    return end;
}

/* Escapes the text so that it cannot end the comment, open another, or form a trigraph. */
static void add_comment_text(rc_c_emitter *e, const char *text, const char *line_start)
{
    for (; *(text = add_plain(&e->text, text, "*/?")); text++) {
        bool is_pair = strncmp(text, "*/", 2) == 0 || strncmp(text, "/*", 2) == 0 ||
                       strncmp(text, "??", 2) == 0;
        if (*text == '\n' && line_start)
            rc_text_printf(&e->text, "\n%s", line_start);
        else if (strchr("*/?", *text))
            rc_text_printf(&e->text, "%c%s", *text, is_pair ? " " : "");
        else
            rc_text_printf(&e->text, "\\x%02x", (unsigned char)*text);
    }
}

void rc_emit_quote(rc_c_emitter *e, rc_place place, const char *variant)
{
    enum { LONGEST_QUOTE = 4096 };
    rc_text_printf(&e->text, "/* ");
    add_comment_text(e, place.source->name, NULL);
    rc_text_printf(&e->text, ":%d%s", rc_place_line(place), variant[0] ? ", with " : "");
    add_comment_text(e, variant, NULL);
    rc_text_printf(&e->text, "\n *   ");
    add_comment_text(e,
                     place.end - place.begin > LONGEST_QUOTE
                         ? rc_place_excerpt(e->arena, place)
                         : rc_place_quote(e->arena, place, "\n"),
                     " *\t");
    rc_text_printf(&e->text, " */\n");
}

void rc_emit_body(rc_c_emitter *e)
{
    e->function = ++e->function_count;
    rc_emit_line(e, "{");
}

void rc_emit_function(rc_c_emitter *e, const char *format, ...)
{
    rc_text heading = {.arena = e->arena};
    va_list arguments;
    va_start(arguments, format);
    rc_text_vprintf(&heading, format, arguments);
    va_end(arguments);
    rc_emit_line(e, "%s", rc_text_string(&heading));
    rc_emit_body(e);
}

const char *rc_c_string(rc_c_emitter *e, const char *text)
{
    if (!text)
        return "NULL";
    rc_text literal = {.arena = e->arena};
    rc_text_add(&literal, rc_str_of("\""));
    for (; *(text = add_plain(&literal, text, "\"\\?")); text++) {
        if (strchr("\"\\?", *text))
            rc_text_printf(&literal, "\\%c", *text);
        else
            rc_text_printf(&literal, "\\%03o", (unsigned char)*text);
    }
    rc_text_add(&literal, rc_str_of("\""));
    return literal.bytes;
}

const char *rc_c_quote(rc_c_emitter *e, rc_place place)
{
    return rc_c_string(e, rc_place_excerpt(e->arena, place));
}

/* ---- Names ---- */

bool rc_is_reserved_in_c(const char *name)
{
    static const char reserved[] =
        "alignas alignof asm auto bool break case char const constexpr continue default do double"
        " else enum errno extern false float for goto i386 if inline int linux long m main"
        " math_errhandling mips node nullptr register restrict return root short signed sizeof"
        " sparc static static_assert struct sun switch thread_local true typedef typeof"
        " typeof_unqual union unix unsigned void volatile while";
    size_t length = strlen(name);
    return rc_str_is_among(rc_str_of(name), reserved) ||
           (length >= 2 && strcmp(name + length - 2, "_t") == 0);
}

/* A C identifier: lowercase, so that it is no macro, and without the prefix of librulec or of
 * a def. */
static const char *identifier(rc_arena *arena, const char *wanted)
{
    enum { LONGEST = 60 };
    char letters[LONGEST + 1] = {0};
    for (size_t i = 0; wanted[i] && i < LONGEST; i++) {
        int letter = wanted[i] >= 'A' && wanted[i] <= 'Z' ? wanted[i] - 'A' + 'a' : wanted[i];
        bool is_kept = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
        letters[i] = is_kept ? (char)letter : '_';
    }
    bool needs_prefix =
        letters[0] < 'a' || strncmp(letters, "rc_", 3) == 0 || strncmp(letters, "def_", 4) == 0;
    return rc_format(arena, "%s%s%s", needs_prefix ? "v" : "", letters,
                     rc_is_reserved_in_c(letters) ? "_" : "");
}

typedef struct name_use {
    size_t owner; /* the function that has taken the name, or SIZE_MAX for the file */
    size_t count; /* of the names made from it there */
} name_use;

static name_use *use_of(rc_c_emitter *e, rc_map *names, const char *name)
{
    void **slot = rc_map_slot(names, rc_str_of(name));
    return *slot ? *slot : (*slot = RC_NEW(e->arena, name_use));
}

static const char *take_name(rc_c_emitter *e, rc_map *names, size_t owner, const char *stem)
{
    const char *name = stem;
    name_use *first = use_of(e, names, stem), *use = first;
    if (first->owner != owner)
        first->count = 1;
    while (use->owner == owner || (owner != SIZE_MAX && rc_map_get(&e->globals, rc_str_of(name)))) {
        name = rc_format(e->arena, "%s_%zu", stem, ++first->count);
        use = use_of(e, names, name);
    }
    first->owner = use->owner = owner;
    return name;
}

const char *rc_global_name(rc_c_emitter *e, const char *wanted)
{
    return take_name(e, &e->globals, SIZE_MAX, identifier(e->arena, wanted));
}

const char *rc_local_name(rc_c_emitter *e, const char *wanted)
{
    return take_name(e, &e->locals, e->function, identifier(e->arena, wanted));
}

const char *rc_def_name(rc_c_emitter *e, const char *wanted)
{
    return take_name(e, &e->globals, SIZE_MAX,
                     rc_format(e->arena, "def_%s", identifier(e->arena, wanted)));
}

const char *rc_word_at(rc_c_emitter *e, const rc_expr *expr)
{
    const char *text = expr->place.source->text.bytes + expr->place.begin;
    uint32_t length = 0, room = expr->place.end - expr->place.begin;
    while (length < room && text[length] > ' ' && !strchr("(.[", text[length]))
        length++;
    return length ? rc_format(e->arena, "%.*s", (int)length, text) : "made";
}

/* ---- Variables ---- */

static bool note_read(const rc_expr *expr, void *emitter)
{
    rc_c_emitter *e = emitter;
    if (expr->kind == RC_EXPR_VARIABLE)
        e->variables[expr->variable->index].read_function = e->function;
    return false;
}

void rc_note_reads(rc_c_emitter *e, const rc_expr *expr)
{
    rc_expr_find(expr, note_read, e);
}

void rc_note_clause_reads(rc_c_emitter *e, const rc_clauses *clauses)
{
    for (size_t i = 0; i < clauses->count; i++) {
        rc_note_reads(e, clauses->items[i].value);
        rc_note_reads(e, clauses->items[i].pattern);
        rc_note_reads(e, clauses->items[i].message);
    }
}

bool rc_is_read(const rc_c_emitter *e, const rc_variable *variable)
{
    return e->variables[variable->index].read_function == e->function;
}

const char *rc_variable_name(rc_c_emitter *e, const rc_variable *variable)
{
    return e->variables[variable->index].name;
}

const char *rc_name_variable(rc_c_emitter *e, const rc_variable *variable, rc_c_type type)
{
    rc_local *local = &e->variables[variable->index];
    local->type = type;
    local->declared_function = e->function;
    return local->name = rc_local_name(e, variable->name);
}

bool rc_is_declared(const rc_c_emitter *e, const rc_variable *variable)
{
    return e->variables[variable->index].declared_function == e->function;
}

void rc_emit_assignment(rc_c_emitter *e, const rc_variable *variable, const char *value)
{
    if (!rc_is_read(e, variable))
        rc_emit_line(e, "%s%s;", strchr(value, '(') ? "" : "(void)", value);
    else if (rc_is_declared(e, variable))
        rc_emit_line(e, "%s = %s;", rc_variable_name(e, variable), value);
    else
        rc_emit_line(e, "rc_term %s = %s;", rc_name_variable(e, variable, RC_C_TERM), value);
}

void rc_emit_declaration(rc_c_emitter *e, const rc_variable *variable)
{
    if (rc_is_read(e, variable) && !rc_is_declared(e, variable))
        rc_emit_assignment(e, variable, "NULL");
}

const char *rc_emit_local(rc_c_emitter *e, rc_c_type type, const char *wanted, const char *value)
{
    const char *name = rc_local_name(e, wanted);
    rc_emit_line(e, "%s %s = %s;", rc_c_type_name(type), name, value);
    return name;
}

const char *rc_emit_temporary(rc_c_emitter *e, rc_c_type type, const char *wanted,
                              const char *value)
{
    return strchr(value, '(') ? rc_emit_local(e, type, wanted, value) : value;
}
