#include "model/onnx/sniff.h"

#define TO_BINARY "convert it with onnx.save(onnx.load(PATH), 'model.onnx')"
#define TO_EXPORT "export the model to ONNX first, as with torch.onnx.export"

static const struct signature {
    size_t offset;
    const char *magic;
    const char *advice;
} binary_signatures[] = {
    {0, "\x1f\x8b", "a gzip archive; unpack it with gunzip"},
    {0, "\3757zXZ", "an xz archive; unpack it with unxz"},
    {0, "\x28\xb5\x2f\xfd", "a zstd archive; unpack it with unzstd"},
    {257, "ustar", "a tar archive; unpack it with tar -xf"},
    {4, "ORTM", "an ONNX Runtime .ort file; use the .onnx model that it was converted from"},
    {4, "TFL3", "a TensorFlow Lite model; convert it to ONNX first, as with tf2onnx"},
    {0, "\x89HDF",
     "an HDF5 file, such as a Keras model; convert it to ONNX first, as with tf2onnx"},
    {0, "GGUF", "a GGUF file, which holds weights but no graph; export the original model to ONNX"},
    {8, "{\"", "a safetensors file, which holds weights but no graph; " TO_EXPORT},
    {0, "PK\3\4", "a zip archive, such as a PyTorch checkpoint; unpack it, or " TO_EXPORT},
    {0, "\x80\2", "a Python pickle, such as a PyTorch checkpoint; " TO_EXPORT},
    {0, "\x80\3", "a Python pickle, such as a PyTorch checkpoint; " TO_EXPORT},
    {0, "\x80\4", "a Python pickle, such as a PyTorch checkpoint; " TO_EXPORT},
    {0, "\x80\5", "a Python pickle, such as a PyTorch checkpoint; " TO_EXPORT},
};

/* These may follow white space and comments. */
static const struct signature text_signatures[] = {
    {0, "<!", "a web page; download the raw file instead"},
    {0, "<html", "a web page; download the raw file instead"},
    {0, "<", "ONNX in text syntax; name it .onnxtxt and " TO_BINARY},
    {0, "{", "JSON; if it holds an ONNX model, name it .json and " TO_BINARY},
    {0, "ir_version", "ONNX in protobuf's text format; name it .textproto and " TO_BINARY},
};

static bool has_at(rc_str contents, size_t offset, const char *magic)
{
    size_t length = strlen(magic);
    return contents.length >= offset + length &&
           memcmp(contents.bytes + offset, magic, length) == 0;
}

static size_t skip_blanks(rc_str contents)
{
    const size_t farthest = 4096;
    bool in_comment = false;
    size_t offset = 0;
    for (; offset < contents.length && offset < farthest; offset++) {
        char c = contents.bytes[offset];
        in_comment = c == '#' || (in_comment && c != '\n');
        if (!in_comment && c != ' ' && c != '\t' && c != '\r' && c != '\n')
            break;
    }
    return offset;
}

static const char *match(const struct signature *signatures, size_t count, rc_str contents,
                         size_t start)
{
    for (size_t i = 0; i < count; i++)
        if (has_at(contents, start + signatures[i].offset, signatures[i].magic))
            return signatures[i].advice;
    return NULL;
}

bool rc_is_lfs_pointer(rc_str contents)
{
    const size_t largest = 1024;
    return contents.length < largest && has_at(contents, 0, "version https://git-lfs.");
}

const char *rc_sniff(rc_str contents)
{
    if (rc_is_lfs_pointer(contents))
        return "a Git LFS pointer; fetch the model with `git lfs pull`";
    const char *advice = match(binary_signatures, RC_COUNT(binary_signatures), contents, 0);
    return advice
               ? advice
               : match(text_signatures, RC_COUNT(text_signatures), contents, skip_blanks(contents));
}
