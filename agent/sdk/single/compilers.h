/* Opens the one-file copy. Only the C28x port is free of GNU's inline assembly and attributes. */
#if !defined(__TMS320C28XX__) &&                                                                   \
    (!defined(__GNUC__) || defined(__CC_ARM) || defined(__ICCARM__) || defined(__TI_ARM__))
#error "Compile mcuperf.c with GCC or Clang, and link the object: see docs/sdk/single-file.md"
#endif

/* Clang passes over unused inline functions only while they are in a header. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunused-function"
#endif
