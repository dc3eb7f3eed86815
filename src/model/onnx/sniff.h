/* Recognizing the files that people mistake for ONNX models. */
#ifndef RC_MODEL_ONNX_SNIFF_H
#define RC_MODEL_ONNX_SNIFF_H

#include "base/str.h"

/* Returns what the file is and what to do about it, worded to follow "this is"; or NULL. */
const char *rc_sniff(rc_str contents);
bool rc_is_lfs_pointer(rc_str contents);

#endif
