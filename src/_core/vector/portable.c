#define TABLE hran_portable
#define NAME "portable"
#define TARGET
#define LANES 4
#define REGISTERS 16
#include "table.h"
