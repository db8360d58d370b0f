/* Writes the tables that polynomial.h declares, as C source, to the file that it is given. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "random/polynomial.h"

enum {
    DEGREE = VXR_TWISTER_BITS,
    SAMPLES = 2 * DEGREE,
    LIMBS = VXR_POLYNOMIAL_LIMBS,
};

/* One bit of each of SAMPLES words, the latest first. */
static void sample(const vxr_twister_parameters *set, uint64_t *samples)
{
    static uint32_t x[VXR_TWISTER_WORDS + SAMPLES] = {0, 1};
    for (int n = 0; n < SAMPLES; n++) {
        const uint32_t mixed = VXR_TWISTER_MIX(*set, x[n], x[n + 1], x[n + set->middle]);
        x[n + VXR_TWISTER_WORDS] = mixed ^ vxr_twister_product(set->recursion, mixed);
        const int place = SAMPLES - 1 - n;
        samples[place / 64] |= (uint64_t)(x[n + VXR_TWISTER_WORDS] & 1) << place % 64;
    }
}

/* Berlekamp and Massey's method. Returns the degree of the shortest recurrence. */
static int find_recurrence(const uint64_t *samples, vxr_polynomial *recurrence)
{
    vxr_polynomial *current = recurrence;
    uint64_t earlier[2 * LIMBS + 1] = {[LIMBS] = 1}; /* with room below, to be read shifted up */
    int degree = 0, age = 1;
    *current = (vxr_polynomial){{1}};
    for (int n = 0; n < SAMPLES; n++, age++) {
        uint64_t sum = 0;
        for (int i = 0; i <= degree / 64; i++)
            sum ^= current->limbs[i] & vxr_limb_at(samples + i, (size_t)(SAMPLES - 1 - n));
        if (!__builtin_parityll(sum))
            continue;

        const vxr_polynomial before = *current;
        const bool grows = 2 * degree <= n;
        degree = grows ? n + 1 - degree : degree;
        if (degree > DEGREE)
            break;
        for (int i = 0; i <= degree / 64; i++)
            current->limbs[i] ^= vxr_limb_at(earlier + i, (size_t)(64 * LIMBS - age));
        if (grows) {
            memcpy(earlier + LIMBS, &before, sizeof before);
            age = 0;
        }
    }
    return degree;
}

static bool find_characteristic(const vxr_twister_parameters *set, vxr_polynomial *characteristic)
{
    uint64_t samples[2 * LIMBS + 1] = {0};
    vxr_polynomial recurrence;
    sample(set, samples);
    if (find_recurrence(samples, &recurrence) != DEGREE)
        return false;
    for (int lag = 0, term = DEGREE; term >= 0; lag++, term--)
        characteristic->limbs[term / 64] |= (recurrence.limbs[lag / 64] >> lag % 64 & 1)
                                            << term % 64;
    return true;
}

static void print(FILE *file, const vxr_polynomial *polynomial)
{
    fputs("{{", file);
    for (int i = 0; i < LIMBS; i++)
        fprintf(file, "%#" PRIx64 ",", polynomial->limbs[i]);
    fputs("}},\n", file);
}

int main(int argc, char **argv)
{
    static vxr_polynomial characteristics[VXR_MAX_TWISTERS];
    for (int i = 0; i < VXR_MAX_TWISTERS; i++) {
        if (!find_characteristic(&vxr_twister_sets[i], &characteristics[i])) {
            fprintf(stderr, "parameter set %d does not give a recurrence of degree %d\n", i,
                    DEGREE);
            return 1;
        }
    }

    FILE *file = argc == 2 ? fopen(argv[1], "w") : NULL;
    if (!file) {
        fputs("tables_generator needs the name of a file that it can write\n", stderr);
        return 1;
    }
    fputs("#include \"random/polynomial.h\"\n", file);
    fputs("const vxr_polynomial vxr_characteristics[VXR_MAX_TWISTERS] = {\n", file);
    for (int i = 0; i < VXR_MAX_TWISTERS; i++)
        print(file, &characteristics[i]);
    fputs("};\n#if VXR_HAVE_CUDA\n", file);
    fputs("const vxr_polynomial vxr_leaps[VXR_LEAPS][VXR_MAX_TWISTERS] = {\n", file);
    for (int leap = 0; leap < VXR_LEAPS; leap++) {
        fputs("{\n", file);
        for (int i = 0; i < VXR_MAX_TWISTERS; i++) {
            vxr_polynomial power;
            vxr_polynomial_power(&characteristics[i],
                                 (uint64_t)VXR_LEAP_ROUNDS * VXR_ROUND_WORDS << leap, &power);
            print(file, &power);
        }
        fputs("},\n", file);
    }
    fputs("};\n#endif\n", file);
    const bool failed = ferror(file);
    return fclose(file) != 0 || failed;
}
