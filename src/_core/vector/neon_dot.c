#include "arm_features.h"

#if defined(DOTPROD_TARGET)
#define TABLE hran_neon_dot
#define NAME "neon-dot"
#define TARGET DOTPROD_TARGET
#define LANES 4
#define REGISTERS 32
#define USE_NEON
#define USE_DOTPROD
#include "table.h"
#endif
