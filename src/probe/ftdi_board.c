#include "probe/ftdi.h"
#include "util/error.h"

/* TCK, TDI and TMS are outputs, and TMS starts high. That is all that Espressif's boards need. */
static const FtdiBoard plain = {0x0403, 0x6010, 0, 0x0008, 0x000B};
static const char *const espressif_boards[] = {
    "esp-prog", "esp-wrover-kit", "esp-ethernet-kit", "esp32-devkitj", "esp32-s2-kaluga", NULL};

/* Reads two numbers in hex with `separator` between them. */
static gboolean parse_pair(const char *text, const char *separator, guint16 *first, guint16 *second)
{
    g_auto(GStrv) parts = g_strsplit(text, separator, 0);
    guint16 *numbers[] = {first, second};
    for (guint i = 0; i < 2; i++) {
        guint64 number = 0;
        if (g_strv_length(parts) != 2 ||
            !g_ascii_string_to_unsigned(parts[i] +
                                            (g_ascii_strncasecmp(parts[i], "0x", 2) == 0 ? 2 : 0),
                                        16, 0, G_MAXUINT16, &number, NULL))
            return FALSE;
        *numbers[i] = (guint16)number;
    }
    return TRUE;
}

static gboolean parse_setting(const char *text, FtdiBoard *board)
{
    guint64 channel = 0;
    if (g_str_has_prefix(text, "serial=")) {
        g_free(board->serial);
        board->serial = g_strdup(text + strlen("serial="));
        return TRUE;
    }
    if (g_str_has_prefix(text, "pins="))
        return parse_pair(text + strlen("pins="), "/", &board->levels, &board->outputs) &&
               (board->outputs & 0xF) == plain.outputs;
    if (!g_str_has_prefix(text, "channel=") ||
        !g_ascii_string_to_unsigned(text + strlen("channel="), 10, 0, 1, &channel, NULL))
        return FALSE;
    board->channel = (guint)channel;
    return TRUE;
}

gboolean ftdi_board_parse(const char *source, FtdiBoard *board, GError **error)
{
    *board = plain;
    const char *colon = strchr(source, ':');
    g_auto(GStrv) parts = g_strsplit(colon && colon[1] ? colon + 1 : " ", ",", 0);
    g_autofree char *name = g_ascii_strdown(parts[0], -1);
    if (!g_strv_contains(espressif_boards, name) &&
        !parse_pair(name, ":", &board->vendor, &board->product)) {
        g_autofree char *names = g_strjoinv(", ", (char **)espressif_boards);
        return fail_usage(
            error,
            "--from %s does not name a board.\nThere are %s. For another, give its USB ID "
            "and pins, as in ftdi:0403:6014,pins=0x0008/0x000b.",
            source, names);
    }
    for (char **part = parts + 1; *part; part++)
        if (!parse_setting(*part, board))
            return fail_usage(
                error,
                "--from %s: '%s' is not a setting.\nThere are serial=TEXT, channel=0 or 1, and "
                "pins=LEVELS/OUTPUTS in hex, where the outputs end in b.",
                source, *part);
    return TRUE;
}

void ftdi_board_clear(FtdiBoard *board)
{
    g_free(board->serial);
}
