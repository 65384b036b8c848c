/* Runs findmax on standard input, and lists on standard error the basic blocks that it enters. */
#include <stdio.h>
#include <stdlib.h>

void findmax(void);

/* With -fsanitize-coverage=trace-pc, gcc calls this at the start of each block. */
void __sanitizer_cov_trace_pc(void) {
    fprintf(stderr, "%p\n", __builtin_return_address(0));
}

int read_int(void) {
    int value;
    if (scanf("%d", &value) != 1)
        exit(EXIT_FAILURE);
    return value;
}

int main(void) {
    findmax();
    return EXIT_SUCCESS;
}
