/* Compiling generated C with the system's compiler, from the build tree or once installed. */
#ifndef RC_CLI_RULEC_TOOLCHAIN_H
#define RC_CLI_RULEC_TOOLCHAIN_H

#include "base/str.h"

typedef enum rc_product {
    RC_PRODUCT_PROGRAM, /* optimized, and linked with librulec */
    RC_PRODUCT_MODULE   /* quick to compile, for dlopen; the loader provides librulec's symbols */
} rc_product;

/* Runs $CC, or else cc, without a shell. `output` is replaced only if that succeeds. */
void rc_compile_c(rc_arena *arena, rc_str source, rc_product product, const char *output);

/* A new folder, removed with the files in it when the arena is freed. */
const char *rc_scratch_folder(rc_arena *arena);

const char *rc_stock_rules_folder(rc_arena *arena);

#endif
