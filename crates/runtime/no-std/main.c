/* Checks that the build without std gives the bits of `lacki predict`.
 *
 * Its argument is a model file of one input and one target. Each line of standard input has the input and the
 * target, and then the expected value and the ends of its interval, or nan. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum { MAX_ROWS = 100000, MAX_BYTES = 1 << 24 };

bool lacki_replay(const unsigned char *file, size_t length, double (*log)[2], double (*estimates)[3], size_t rows);

/* The prebuilt core library of a desktop target names this, but a build that aborts on panic never calls it. */
void rust_eh_personality(void) {}

static unsigned char model[MAX_BYTES];
static double measured[MAX_ROWS][2], expected[MAX_ROWS][3], actual[MAX_ROWS][3];

int main(int count, char **arguments) {
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file) return 2;
    size_t length = fread(model, 1, MAX_BYTES, file);
    size_t rows = 0, compared = 0;
    while (rows < MAX_ROWS && scanf("%lf %lf %lf %lf %lf", &measured[rows][0], &measured[rows][1],
                                    &expected[rows][0], &expected[rows][1], &expected[rows][2]) == 5)
        rows++;
    if (!lacki_replay(model, length, measured, actual, rows)) return 3;
    for (size_t row = 0; row < rows; row++) {
        if (isnan(expected[row][0]) && isnan(actual[row][0])) continue;
        for (int cell = 0; cell < 3; cell++)
            if (actual[row][cell] != expected[row][cell]) return 1;
        compared++;
    }
    printf("%zu rows match\n", compared);
    return compared == 0;
}
