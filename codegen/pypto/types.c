/* Dtypes and shapes, as the output's files spell them. */
#include "codegen/pypto/emitter.h"

static const rc_dtype_spelling spellings[] = {
    [RC_F32] = {"DT_FP32", "float32", "F32"},
    [RC_F16] = {"DT_FP16", "float16", "F16"},
    [RC_BF16] = {"DT_BF16", "bfloat16", "BF16"},
    [RC_F64] = {NULL, "float64", "F64"},
    [RC_I8] = {"DT_INT8", "int8", "I8"},
    [RC_I16] = {"DT_INT16", "int16", "I16"},
    [RC_I32] = {"DT_INT32", "int32", "I32"},
    [RC_I64] = {"DT_INT64", "int64", "I64"},
    [RC_U8] = {"DT_UINT8", "uint8", "U8"},
    [RC_U16] = {"DT_UINT16", "uint16", "U16"},
    [RC_U32] = {"DT_UINT32", "uint32", "U32"},
    [RC_U64] = {"DT_UINT64", "uint64", "U64"},
    [RC_BOOL] = {"DT_BOOL", "bool", "BOOL"},
    [RC_F8E4M3] = {"DT_FP8E4M3", "float8_e4m3fn", "F8_E4M3"},
    [RC_F8E5M2] = {"DT_FP8E5M2", "float8_e5m2", "F8_E5M2"},
    [RC_F8E8M0] = {"DT_FP8E8M0", "float8_e8m0fnu", "F8_E8M0"},
};

const rc_dtype_spelling *rc_spell_dtype(const rc_value *value)
{
    rc_dtype dtype = value->fact.dtype;
    if ((size_t)dtype < RC_COUNT(spellings) && spellings[dtype].torch)
        return &spellings[dtype];
    const rc_model *model = value->graph->model;
    rc_fail(model->context, RC_ERROR_UNSUPPORTED, "'%s' is %s, which a lowered model cannot hold",
            rc_printable(model->arena, value->name),
            dtype && rc_dtype_name(dtype) ? rc_dtype_name(dtype) : "not a tensor of a known dtype");
}

const char *rc_pypto_dtype(rc_dtype dtype)
{
    return (size_t)dtype < RC_COUNT(spellings) ? spellings[dtype].pypto : NULL;
}

void rc_add_extents(rc_text *text, rc_extents extents, const char *separator)
{
    for (size_t i = 0; i < extents.rank; i++)
        rc_text_printf(text, "%s%jd", i ? separator : "", (intmax_t)extents.lengths[i]);
}

void rc_add_shape(rc_text *text, const rc_fact *fact, const char *unknown)
{
    if (fact->rank == RC_NO_RANK) {
        rc_text_printf(text, "%s", unknown);
        return;
    }
    rc_text_printf(text, "[");
    for (int axis = 0; axis < fact->rank; axis++) {
        rc_text_printf(text, "%s", axis ? ", " : "");
        if (rc_dim_is_constant(fact->dims[axis]))
            rc_text_printf(text, "%jd", (intmax_t)fact->dims[axis].constant);
        else
            rc_text_printf(text, "%s", unknown);
    }
    rc_text_printf(text, "]");
}
