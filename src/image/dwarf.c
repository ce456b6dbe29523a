#include "image/dwarf.h"

enum { FRAME_REGISTERS = 320 }; /* Arm numbers its last FPU register 287 */

static const Section *section_of(void *object, Dwarf_Half index)
{
    return &g_array_index(((Object *)object)->sections, Section, index);
}

static int describe_section(void *object, Dwarf_Half index, Dwarf_Obj_Access_Section *out,
                            int *error)
{
    const Section *section = section_of(object, index);
    /* libdwarf takes offence at some sections that we have no use for, so it is not told of them.
     */
    gboolean wanted = section->bytes && g_str_has_prefix(section->name, ".debug_");
    *out = (Dwarf_Obj_Access_Section){.addr = section->address,
                                      .size = wanted ? section->size : 0,
                                      .name = wanted ? section->name : ""};
    *error = 0;
    return DW_DLV_OK;
}

static int load_section(void *object, Dwarf_Half index, Dwarf_Small **bytes, int *error)
{
    *bytes = (Dwarf_Small *)section_of(object, index)->bytes;
    *error = 0;
    return *bytes ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}

static Dwarf_Endianness byte_order(void *object)
{
    return ((Object *)object)->big_endian ? DW_OBJECT_MSB : DW_OBJECT_LSB;
}

static Dwarf_Small offset_size(void *object)
{
    (void)object;
    return 4;
}

static Dwarf_Small pointer_size(void *object)
{
    return (Dwarf_Small)((Object *)object)->address_bytes;
}

static Dwarf_Unsigned section_count(void *object)
{
    return ((Object *)object)->sections->len;
}

Dwarf *dwarf_open(const Object *object)
{
    static const Dwarf_Obj_Access_Methods methods = {
        .get_section_info = describe_section,
        .get_byte_order = byte_order,
        .get_length_size = offset_size,
        .get_pointer_size = pointer_size,
        .get_section_count = section_count,
        .load_section = load_section,
    };
    Dwarf *self = g_new0(Dwarf, 1);
    self->access = (Dwarf_Obj_Access_Interface){(void *)object, &methods};
    int status = dwarf_object_init_b(&self->access, NULL, NULL, DW_GROUPNUMBER_ANY, &self->debug,
                                     &self->error);
    if (status == DW_DLV_OK) {
        /* A rule for a register beyond the table would spoil all of that function's. */
        dwarf_set_frame_rule_table_size(self->debug, FRAME_REGISTERS);
        return self;
    }
    if (status == DW_DLV_ERROR)
        dwarf_dealloc_error(NULL, self->error);
    g_free(self);
    return NULL;
}

void dwarf_close(Dwarf *self)
{
    dwarf_object_finish(self->debug, &self->error);
    g_free(self);
}
