#if $HAS_ARM
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_accumulate_int8 : enable
#endif

// c plus the products of the four bytes of a and of b.
static inline int multiply_add(const int a, const int b, const int c) {
    const ${LEFT}4 x = as_${LEFT}4(a);
    const ${RIGHT}4 y = as_${RIGHT}4(b);
#if $HAS_PTX
    int sum;
    __asm__("dp4a.$SIGNS %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(c));
    return sum;
#elif defined(__opencl_c_integer_dot_product_input_4x8bit)
    return (uint)c + (uint)dot(x, y);
#elif $HAS_ARM
    return (uint)c + (uint)arm_dot_acc(x, y, 0);
#else
    return (uint)c + (uint)(x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w);
#endif
}

