/* usage: print_frame_rules IMAGE < ADDRESSES
 * For each address in hex, prints the offset of the frame's address and where the return address
 * is, in the notation of readelf --debug-dump=frames-interp. */
#include <stdio.h>

#include "image/images.h"

int main(int argc, char **argv)
{
    g_autoptr(Images) images = images_new();
    if (argc != 2 || !images_add_arguments(images, argv + 1, NULL) || !images_finish(images, NULL))
        return 1;
    char line[64];
    while (fgets(line, sizeof line, stdin)) {
        FrameRule rule;
        if (!frame_rules_at(image_frame_rules(images->all->pdata[0]),
                            g_ascii_strtoull(line, NULL, 16), 0, &rule))
            puts("none");
        else if (rule.return_address.kind == SAVED_ON_STACK)
            printf("%+d c%+d\n", (int)rule.base_offset, (int)rule.return_address.offset);
        else
            printf("%+d\n", (int)rule.base_offset);
    }
    return 0;
}
