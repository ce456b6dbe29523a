/* `report --waiting`, as text for a terminal, CSV or JSON. docs/kernels.md lists the columns. */
#pragma once

#include "profile/waiting.h"

void waiting_write_text(const Waiting *waiting, GString *out);
void waiting_write_csv(const Waiting *waiting, GString *out);
void waiting_write_json(const Waiting *waiting, GString *out);

/* The lines that open the text. */
void waiting_write_summary(const Waiting *waiting, GString *out);
