#include "link/link.h"

#include "unit.h"

enum { MORE_THAN_A_PIPE_HOLDS = 1000000, PATIENCE_MS = 60000 };

UNIT_TEST(all_that_is_sent_arrives)
{
    g_autofree guint8 *bytes = g_malloc0(MORE_THAN_A_PIPE_HOLDS);
    g_autoptr(Link) link =
        link_open("exec:sh -c 'head -c 1000000 | wc -c'", &(LinkOptions){0}, NULL);
    assert_true(link->send(link, bytes, MORE_THAN_A_PIPE_HOLDS, PATIENCE_MS, NULL));
    g_autoptr(GByteArray) count = g_byte_array_new();
    assert_int_equal(link->read(link, count, PATIENCE_MS, NULL), LINK_OPEN);
    assert_int_equal(count->len, 8);
    assert_memory_equal(count->data, "1000000\n", 8);
}

UNIT_TEST(sending_to_one_that_does_not_read_fails)
{
    g_autofree guint8 *bytes = g_malloc0(MORE_THAN_A_PIPE_HOLDS);
    g_autoptr(Link) link = link_open("exec:sleep 60", &(LinkOptions){0}, NULL);
    g_autoptr(GError) error = NULL;
    assert_false(link->send(link, bytes, MORE_THAN_A_PIPE_HOLDS, 50, &error));
    assert_string_equal(error->message, "the link failed: the other side takes no more data.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_that_is_sent_arrives),
        cmocka_unit_test(sending_to_one_that_does_not_read_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
