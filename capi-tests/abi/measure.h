/* The macros that values.tsv uses to measure structures. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

#define OFFSET(s, f) offsetof(struct s, f)
#define WIDTH(s, f) sizeof(((struct s *)0)->f)
#define BIT(s, f)                                              \
    ({                                                         \
        struct s x;                                            \
        int i = 0;                                             \
        memset(&x, 0, sizeof x);                               \
        x.f = 1;                                               \
        while (!(((unsigned char *)&x)[i / 8] >> i % 8 & 1))   \
            i++;                                               \
        i;                                                     \
    })
