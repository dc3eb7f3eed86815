/* encode_afresh IN.onnx OUT.onnx ... writes each model with all of it encoded afresh, for
 * tests/interop/test_round_trip.py to compare. */
#include <stdio.h>
#include <stdlib.h>

#include "model/onnx/onnx.h"

typedef struct call {
    rc_context *context;
    char **paths;
} call;

static void encode_afresh(void *data)
{
    const call *c = data;
    rc_onnx_write(rc_onnx_read(c->context->call, c->paths[0]), c->paths[1],
                  &(rc_write_settings){.encode_afresh = true});
}

int main(int argc, char **argv)
{
    rc_context *context = rc_context_new(NULL, NULL);
    int status = context ? EXIT_SUCCESS : EXIT_FAILURE;
    for (int i = 1; context && i + 1 < argc; i += 2) {
        if (rc_protect(context, encode_afresh, &(call){context, argv + i}) != RC_OK) {
            fprintf(stderr, "%s: %s\n", argv[i], rc_context_message(context));
            status = EXIT_FAILURE;
        }
    }
    rc_context_free(context);
    return status;
}
