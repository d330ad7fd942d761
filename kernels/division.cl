// Division and the square root, where the driver rounds them correctly. codegen/writer/helpers.py explains the placeholders.

inline $T quotient_$T($T a, $T b) {
    return a / b;
}

inline $T root_$T($T a) {
    return sqrt(a);
}
