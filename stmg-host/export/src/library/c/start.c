/* Written by `stmg export`. {{name}}.h is the interface. */
#include "{{name}}.h"

#include <limits.h>

#if {{NAME}}_EXPORT_ID != {{EXPORT_ID}}
#error "{{name}}.h is from another export than this file. Export the model again."
#endif
#if INT_MAX < {{LARGEST_INDEX}}
#error "This model is too large for a chip with so narrow an int. Train within a smaller budget."
#endif
