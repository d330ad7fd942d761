// Hints for the caches of a CPU. codegen/writer/helpers.py explains the placeholders.

// Stores whole cache lines without reading them first. Each thread of a runtime ends its share of a launch
// with an atomic operation, which completes such stores.
inline void stream_$T($T value, global $S *aligned) {
#if __has_builtin(__builtin_nontemporal_store)
    __builtin_nontemporal_store(value, (global $T *)aligned);
#else
    *(global $T *)aligned = value;
#endif
}

// Into the second level, since the rows of a grid often meet in one set of the first. PoCL's `prefetch` does nothing.
inline void fetch_ahead_$T(global const $T *address) {
#if defined(POCL_DEVICE_ADDRESS_BITS) || defined(CLARRAY_INTEL_CPU)
    __builtin_prefetch(address, 0, 2);
#else
    prefetch(address, 1);
#endif
}
