// NVIDIA's own atomic addition of floats in global memory. $R is the letter of PTX's registers for $T.
static inline $T $NAME(global $T *p, $T x) {
    $T old;
    __asm__ volatile("atom.global.add.f$BITS %0, [%1], %2;" : "=$R"(old) : "l"(p), "$R"(x) : "memory");
    return old;
}
