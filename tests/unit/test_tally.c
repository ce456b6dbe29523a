/* Intervals from simulated runs, whose true share is known, must cover it about 95% of the time. */
#include "profile/tally.h"

#include "unit.h"

enum { RUNS = 600, SAMPLES = 10000 };
#define TRUE_SHARE 0.3

typedef struct {
    Spacing spacing;
    guint burst;    /* samples in a row that are all alike */
    guint heaviest; /* weights run from 1 to this */
} Scene;

static Share simulate(const Scene *scene, GRand *random)
{
    Census census;
    census_init(&census);
    census.spacing = scene->spacing;
    Tally tally = {0};
    gboolean hit = FALSE;
    for (guint i = 0; i < SAMPLES; i++) {
        guint64 weight = 1 + i / 100 % scene->heaviest;
        if (i % scene->burst == 0)
            hit = g_rand_double(random) < TRUE_SHARE;
        census_count(&census, weight);
        if (hit)
            tally_add(&census, &tally, weight);
    }
    census_end_block(&census);
    Share share = census_share(&census, &tally);
    census_clear(&census);
    return share;
}

static guint percent_covered(Scene scene)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint covered = 0;
    for (guint run = 0; run < RUNS; run++) {
        Share share = simulate(&scene, random);
        covered += share.low <= TRUE_SHARE && TRUE_SHARE <= share.high;
    }
    return 100 * covered / RUNS;
}

UNIT_TEST(independent_samples_are_covered)
{
    assert_in_range(percent_covered((Scene){SPACING_UNKNOWN, 1, 1}), 93, 97);
    assert_in_range(percent_covered((Scene){SPACING_TIMED, 1, 1}), 93, 97);
    assert_in_range(percent_covered((Scene){SPACING_STRATIFIED, 1, 1}), 93, 97);
}

UNIT_TEST(weighted_samples_are_covered)
{
    assert_in_range(percent_covered((Scene){SPACING_STRATIFIED, 1, 16}), 93, 97);
}

UNIT_TEST(bursts_are_covered_only_with_times)
{
    assert_in_range(percent_covered((Scene){SPACING_TIMED, 20, 1}), 90, 97);
    assert_in_range(percent_covered((Scene){SPACING_UNKNOWN, 20, 1}), 20, 50);
}

UNIT_TEST(a_change_of_phase_does_not_widen_an_interval)
{
    Census census;
    census_init(&census);
    census.spacing = SPACING_STRATIFIED;
    Tally tally = {0};
    for (guint i = 0; i < SAMPLES; i++) {
        census_count(&census, 1);
        if (i < SAMPLES / 2)
            tally_add(&census, &tally, 1);
    }
    census_end_block(&census);
    Share share = census_share(&census, &tally);
    assert_true(share.low > 0.495 && share.high < 0.505);
    census_clear(&census);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(independent_samples_are_covered),
        cmocka_unit_test(weighted_samples_are_covered),
        cmocka_unit_test(bursts_are_covered_only_with_times),
        cmocka_unit_test(a_change_of_phase_does_not_widen_an_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
