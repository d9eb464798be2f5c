/* Whether the compiler can build for Arm's dot product, and whether the CPU then has it. */
#if defined(__ARM_FEATURE_DOTPROD)
#define DOTPROD_TARGET
#define HAS_DOTPROD 1
#elif defined(__aarch64__) && defined(__linux__) && !defined(__clang__)
#include <sys/auxv.h>
#define DOTPROD_TARGET __attribute__((target("arch=armv8.2-a+dotprod")))
#define HAS_DOTPROD (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
#endif
