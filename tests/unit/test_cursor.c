#include "util/cursor.h"

#include "unit.h"

#define OVER(...) cursor_over((const guint8[]){__VA_ARGS__}, sizeof((const guint8[]){__VA_ARGS__}))

/* The examples of DWARF 5, tables 7.7 and 7.8. */
UNIT_TEST(varints_read_as_dwarf_says)
{
    Cursor in = OVER(0x7F, 0x80, 0x01, 0xB9, 0x64, 0x7E, 0xFF, 0x00, 0x81, 0x7F, 0xFF, 0x7E);
    assert_int_equal(cursor_varint(&in), 127);
    assert_int_equal(cursor_varint(&in), 128);
    assert_int_equal(cursor_varint(&in), 12857);
    assert_int_equal(cursor_signed_varint(&in), -2);
    assert_int_equal(cursor_signed_varint(&in), 127);
    assert_int_equal(cursor_signed_varint(&in), -127);
    assert_int_equal(cursor_signed_varint(&in), -129);
    assert_false(in.overrun);
}

UNIT_TEST(the_short_way_gives_the_same_numbers)
{
    Cursor in = OVER(5, 0xB9, 0x64, 0x80, 0x80, 1, 0xFF, 0xFF, 0xFF, 0x7F, 0x80, 0x80, 0x80, 0x80,
                     1, 0x81, 1);
    const guint64 expected[] = {5, 12857, 1 << 14, (1 << 28) - 1, 1 << 28, 129};
    for (gsize i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_int_equal(cursor_short_varint(&in), expected[i]);
    assert_false(in.overrun);
}

UNIT_TEST(numbers_follow_the_byte_order)
{
    Cursor in = OVER(1, 2, 3, 4);
    assert_int_equal(cursor_fixed(&in, 2), 0x0201);
    in.big_endian = TRUE;
    assert_int_equal(cursor_fixed(&in, 2), 0x0304);
}

UNIT_TEST(a_read_past_the_end_gives_0_and_is_remembered)
{
    Cursor in = OVER(1, 2, 3);
    assert_true(cursor_slice(in, 2, G_MAXUINT64).overrun);
    assert_true(cursor_slice(in, 4, 0).overrun);
    assert_int_equal(cursor_fixed(&in, 4), 0);
    assert_true(in.overrun);

    in = OVER(0x81, 0x82);
    assert_int_equal(cursor_varint(&in), 0);
    assert_true(in.overrun);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(varints_read_as_dwarf_says),
        cmocka_unit_test(the_short_way_gives_the_same_numbers),
        cmocka_unit_test(numbers_follow_the_byte_order),
        cmocka_unit_test(a_read_past_the_end_gives_0_and_is_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
