#include "image/xtensa_abi.h"

enum { ENTRY_SP = 0x136, ENTRY_MASK = 0xFFF };

gboolean xtensa_is_at_entry(const Image *image, guint64 address)
{
    Cursor code = image ? image_bytes_at(image, address) : (Cursor){0};
    return (cursor_fixed(&code, 2) & ENTRY_MASK) == ENTRY_SP;
}

/* Windowed firmware has call0 code too, in its vectors and its libraries. */
gboolean xtensa_is_windowed(const Image *image)
{
    GArray *symbols = image->names->symbols;
    for (guint i = 0; i < symbols->len; i++) {
        const RawSymbol *symbol = &g_array_index(symbols, RawSymbol, i);
        if (symbol->kind == SYMBOL_FUNCTION && xtensa_is_at_entry(image, symbol->address))
            return TRUE;
    }
    return FALSE;
}
