/* Times the loops over large tensors, for tensor_loops.py. Prints a name and milliseconds a line.
 */
#include <stdio.h>
#include <time.h>

#include "model/tensor/arithmetic.h"

enum { ROWS = 4096, COLUMNS = 4096, REPEATS = 7 };

typedef struct bench {
    rc_arena *arena;
    void *output;
} bench;

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Computes `tensor`, or compares it with `twin` if there is one. */
static void measure(const bench *bench, const char *name, const rc_tensor *tensor,
                    const rc_tensor *twin)
{
    double best = 0;
    for (int i = 0; i < REPEATS; i++) {
        double start = milliseconds();
        if (!twin)
            rc_tensor_read(bench->arena, tensor, 0, tensor->count, bench->output);
        else if (!rc_tensor_identical(bench->arena, tensor, twin))
            rc_fail(rc_arena_context(bench->arena), RC_ERROR_MISMATCH, "a copy differs");
        double time = milliseconds() - start;
        best = i == 0 || time < best ? time : best;
    }
    printf("%s\t%.2f\n", name, best);
}

static const rc_tensor *noise(rc_arena *arena, int64_t rows, int64_t columns)
{
    void *bytes;
    const rc_tensor *tensor = rc_tensor_new(arena, RC_F32, 2, (int64_t[]){rows, columns}, &bytes);
    for (int64_t i = 0; i < tensor->count; i++)
        ((float *)bytes)[i] = (float)(rc_hash_word(1, (uint64_t)i) >> 40) / 0x1p24F - 0.5F;
    return tensor;
}

static const rc_tensor *scaled_in_f64(rc_arena *arena, const rc_tensor *tensor)
{
    const rc_tensor *operands[] = {tensor, rc_tensor_cast(arena, noise(arena, 1, 1), RC_F64)};
    return rc_tensor_cast(arena, rc_tensor_map(arena, &rc_map_mul, RC_F64, operands, 2, NULL),
                          RC_F32);
}

static void run(void *context)
{
    rc_arena *arena = ((rc_context *)context)->arena;
    const int64_t swap[] = {1, 0};
    const rc_tensor *w = noise(arena, ROWS, COLUMNS), *row = noise(arena, 1, COLUMNS);
    const rc_tensor *half = rc_tensor_store(arena, rc_tensor_cast(arena, w, RC_F16));
    const rc_tensor *by_row = rc_tensor_combine(arena, &rc_map_mul, w, row);
    bench bench = {arena, rc_alloc(arena, 2 * (size_t)w->count, sizeof(float))};

    measure(&bench, "transpose", rc_tensor_transpose(arena, w, swap), NULL);
    measure(&bench, "transpose f16", rc_tensor_transpose(arena, half, swap), NULL);
    measure(&bench, "scale by a number",
            rc_tensor_combine(arena, &rc_map_mul, w, noise(arena, 1, 1)), NULL);
    measure(&bench, "scale as a rule does", scaled_in_f64(arena, w), NULL);
    measure(&bench, "scale by a row", by_row, NULL);
    measure(&bench, "scale by a column",
            rc_tensor_combine(arena, &rc_map_mul, w, noise(arena, ROWS, 1)), NULL);
    measure(&bench, "scale f16",
            rc_tensor_combine(arena, &rc_map_mul, half,
                              rc_tensor_cast(arena, noise(arena, 1, 1), RC_F16)),
            NULL);
    measure(&bench, "scale, then transpose", rc_tensor_transpose(arena, by_row, swap), NULL);
    measure(&bench, "cast to f16", rc_tensor_cast(arena, w, RC_F16), NULL);
    measure(&bench, "cast from f16", rc_tensor_cast(arena, half, RC_F32), NULL);
    measure(&bench, "cast to f64", rc_tensor_cast(arena, w, RC_F64), NULL);
    measure(&bench, "concatenate", rc_tensor_concat(arena, (const rc_tensor *[]){w, w}, 2, 1),
            NULL);
    measure(&bench, "compare", w, rc_tensor_store(arena, w));
}

int main(void)
{
    rc_context *context = rc_context_new(NULL, NULL);
    int status = !context || rc_protect(context, run, context) != RC_OK;
    rc_context_free(context);
    return status;
}
