extern volatile unsigned counter;

void other_holder(void);

__attribute__((always_inline)) static inline void inner_inline(unsigned amount)
{
    counter += amount;
}

__attribute__((always_inline)) static inline void middle_inline(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++)
        inner_inline(i);
}

/* Its code starts in this header, so its line table never has to select a file. */
__attribute__((noinline, unused)) static void from_header(void)
{
    counter ^= 5;
}
