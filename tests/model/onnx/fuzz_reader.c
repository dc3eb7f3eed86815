/* A libFuzzer harness for reading, writing and inferring, which is far quicker than fuzz_model.c.
 * Configure as that file says, and then:
 *
 *   make fuzz-reader FUZZ_SECONDS=1200 */
#include <stdint.h>

#include "tests/model/onnx/round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    try_round_trip(bytes, size);
    return 0;
}
