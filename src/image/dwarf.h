/* Opens an Object's DWARF with libdwarf, which never sees the file itself. */
#pragma once

#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>

#include "image/object.h"

typedef struct {
    Dwarf_Debug debug;
    /* Where every call leaves its error. libdwarf frees them all when `debug` is closed. */
    Dwarf_Error error;
    Dwarf_Obj_Access_Interface access;
} Dwarf;

/* Returns NULL if there is none that libdwarf can open. `object` must outlive the result. */
Dwarf *dwarf_open(const Object *object);
void dwarf_close(Dwarf *dwarf);
