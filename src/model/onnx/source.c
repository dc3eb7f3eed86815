#include "model/onnx/source.h"

#include "model/onnx/onnx.h"

rc_onnx_source *rc_source_new(rc_model *model)
{
    rc_onnx_source *source = RC_NEW(model->arena, rc_onnx_source);
    *source = (rc_onnx_source){.arena = model->arena,
                               .decoder.context = model->context,
                               .is_borrowed = true,
                               .data_by_location.table.arena = model->arena};
    source->decoder.file = RC_COPY(model->arena, rc_file, &(rc_file){.descriptor = -1}, 1);
    return model->wire = source;
}

const rc_file *rc_onnx_file(const rc_model *model, size_t index)
{
    const rc_onnx_source *source = model->wire;
    if (!source)
        return NULL;
    if (!source->is_borrowed && index-- == 0)
        return source->decoder.file;
    return index < source->data_files.count ? source->data_files.items[index] : NULL;
}

bool rc_onnx_is_own_file(const rc_model *model, const char *path)
{
    const rc_onnx_source *source = model->wire;
    return source && !source->is_borrowed &&
           rc_file_is_at(model->context->call, source->decoder.file, path);
}

bool rc_onnx_is_data_file(const rc_model *model, const char *path)
{
    const rc_onnx_source *source = model->wire;
    for (size_t i = 0; source && i < source->data_files.count; i++)
        if (rc_file_is_at(model->context->call, source->data_files.items[i], path))
            return true;
    return false;
}

uint64_t rc_onnx_input_size(const rc_model *model)
{
    const rc_onnx_source *source = model->wire;
    if (!source)
        return 0;
    uint64_t size = source->decoder.file->size;
    for (size_t i = 0; i < source->data_files.count; i++)
        size += source->data_files.items[i]->size;
    return size;
}

const rc_stored *rc_source_find(const rc_onnx_source *source, const rc_tensor *tensor)
{
    /* A copy of the tensor has the same origin, but may have another shape. */
    const rc_stored *stored = tensor->origin;
    return (const void *)stored == tensor && stored->source == source ? stored : NULL;
}

void rc_onnx_release_pages(const rc_model *model)
{
    if (model->wire)
        rc_decoder_release(&model->wire->decoder);
}
