/* What Cython cannot say: atomics, the spin hint and the floating-point control register. */
#include <stdint.h>

#define atomic_read(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define atomic_write(at, value) __atomic_store_n(at, value, __ATOMIC_RELEASE)
#define atomic_count(at) __atomic_fetch_add(at, 1, __ATOMIC_RELAXED)

#if defined(__x86_64__)
#include <xmmintrin.h>
#define FLUSH_DENORMALS 0x8040 /* flush to zero, and denormals are zero */
#define spin_hint _mm_pause
#define float_control _mm_getcsr
#define set_float_control _mm_setcsr
#elif defined(__aarch64__)
#define FLUSH_DENORMALS (1 << 24)
static inline void spin_hint(void) { __asm__ volatile("yield"); }
static inline uint64_t float_control(void) {
    uint64_t flags;
    __asm__ volatile("mrs %0, fpcr" : "=r"(flags));
    return flags;
}
static inline void set_float_control(uint64_t flags) {
    __asm__ volatile("msr fpcr, %0" : : "r"(flags));
}
#else
#define FLUSH_DENORMALS 0
#define spin_hint() ((void)0)
#define float_control() 0
#define set_float_control(flags) ((void)(flags))
#endif

#if defined(__SANITIZE_ADDRESS__)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

#if defined(_OPENMP)
#include <omp.h>
#define HAS_OPENMP 1
#else
#define HAS_OPENMP 0
#define omp_get_num_threads() 1
#define omp_get_num_places() 0
#define omp_get_place_num_procs(place) 0
#define omp_get_place_proc_ids(place, ids) ((void)0)
#endif

#if defined(_OPENMP) && (defined(__clang__) || __GNUC__ >= 9)
#define dismiss_pool() omp_pause_resource_all(omp_pause_soft)
#else
#define dismiss_pool() 0
#endif
