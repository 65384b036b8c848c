/* The program findmax (Yu et al., 2017), with the paper's fault. */
#include <stdio.h>

int read_int(void);

void findmax(void) {
    int i = 0;
    int n = read_int();
    int max = 0;
    while (i < n) {
        int v = read_int();
        if (v > max)
            max = v;
        i++;
    }
    printf("%d\n", max);
}
