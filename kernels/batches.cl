// For a CPU's loops that store through an index. A batch loads all that it needs before it stores anything: where
// a CPU may not speculate, as in many virtual machines, a load waits for the addresses of all earlier stores.

#define BATCH 8
#define EACH(count) _Pragma("unroll") for (int k = 0; k < (count); k++)
// `work(n)` does the elements from `i` to `i + n`.
#define IN_BATCHES(start, end, work) { \
        long i = (start); \
        for (; i + BATCH <= (end); i += BATCH) { work(BATCH) } \
        for (; i < (end); i++) { work(1) } \
    }

// PoCL's `prefetch` does nothing. Its compiler's own never faults, whatever the address.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define FETCH(address) __builtin_prefetch(address)
#else
#define FETCH(address) (void)0
#endif
