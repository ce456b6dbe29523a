/* What the reports have in common in each format. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Text: a line for each recording. */
void text_write_sources(GString *out, const GPtrArray *sources);

/* CSV: a field that stays text in a spreadsheet. */
void csv_write_text(GString *out, const char *text);

/* JSON: the warnings as an array; and the whole report, which this frees. */
json_t *json_warnings(const GPtrArray *warnings);
void json_write(GString *out, json_t *object);
