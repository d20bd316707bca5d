/* Written by `stmg export`. NAME.h is the interface. */
#include "NAME.h"

#include <limits.h>

#if NAME_EXPORT_ID != $EXPORT_ID
#error "NAME.h is from another export than this file. Export the model again."
#endif
#if INT_MAX < $LARGEST_INDEX
#error "This model is too large for a chip with so narrow an int. Train within a smaller budget."
#endif
