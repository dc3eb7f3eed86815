/* The rule compiler, from rule files to a checked program, which codegen/matcher writes as C.
 *
 *   rc_source     a file's text; an rc_place is a range in it             syntax/source.h
 *   rc_statement  a file as grammar/ parses it, made of rc_syntax trees   syntax/syntax.h
 *   rc_program    what analyze/ makes of those, with rc_expr trees        syntax/ast.h
 *
 * In a program, defs and `for` lists are expanded, every name is resolved and every tree is typed.
 * Errors are collected in rc_diagnostics, and a program that has any is never returned. */
#ifndef RC_COMPILER_COMPILE_H
#define RC_COMPILER_COMPILE_H

#include "compiler/syntax/ast.h"
#include "compiler/syntax/diagnostic.h"

typedef RC_VECTOR(const char *) rc_paths;

typedef struct rc_compile_options {
    rc_paths files;
    rc_paths folders;    /* where `use` looks, after the folder of the file that says it */
    const char *prelude; /* a file whose declarations are added to the others'; may be NULL */
    const char *root;    /* generated code names files relative to this folder; may be NULL */
} rc_compile_options;

/* NULL if `diagnostics` has errors. Fails if a given file cannot be read. */
const rc_program *rc_compile(rc_arena *arena, const rc_compile_options *options,
                             rc_diagnostics *diagnostics);
/* The same for one file in memory, in which `use` finds nothing. */
const rc_program *rc_compile_text(rc_arena *arena, const char *path, rc_str text,
                                  rc_diagnostics *diagnostics);

#endif
