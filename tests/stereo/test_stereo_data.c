/* Accuracy and surveys on pairs with ground truth. */
#include <math.h>
#include <stdio.h>

#include <voxrig/io/image_file.h>
#include <voxrig/sim.h>

#include "scene.h"

#define OLD(name) "middlebury_2001_2003/" name "/", "im2.png", "im6.png", "disp2.png"
#define NEWER(name) "middlebury_2005_2006/" name "/", "view1.png", "view5.png", "disp1.png"
#define V3(name) "middlebury_v3/trainingQ/" name "/", "im0.png", "im1.png", "disp0GT.pfm"
#define KITTI(name) "kitti2012/training/", "image_0/" name, "image_1/" name, "disp_occ/" name

static const struct pair_files {
    const char *folder, *left, *right, *truth;
    float scale;
    int disparities;
} files[] = {
    {OLD("tsukuba"), 16, 64}, {OLD("venus"), 8, 64},     {OLD("teddy"), 4, 64},
    {OLD("cones"), 4, 64},    {NEWER("Aloe"), 3, 128},   {NEWER("Reindeer"), 3, 128},
    {V3("ArtL"), 1, 64},      {V3("Motorcycle"), 1, 64}, {KITTI("000070_10.png"), 256, 256},
};

enum {
    PAIRS = sizeof files / sizeof *files
};

static scene pairs[PAIRS];
static vxr_pixels truths[PAIRS];

static vxr_pixels read_image(const char *folder, const char *name)
{
    vxr_pixels image = {0};
    assert_ok(vxr_image_file_read(test_data_path(test_format("%s%s", folder, name)), &image));
    return image;
}

static const scene *pair_at(int i)
{
    if (!truths[i].data) {
        pairs[i].left = read_image(files[i].folder, files[i].left);
        pairs[i].right = read_image(files[i].folder, files[i].right);
        truths[i] = read_image(files[i].folder, files[i].truth);
    }
    return &pairs[i];
}

/* NAN where it is unknown. */
static float truth_at(const vxr_pixels *truth, float scale, int pixel)
{
    const float value =
        truth->format == VXR_F32 ? ((const float *)truth->data)[pixel]
        : truth->format == VXR_U16
            ? ((const uint16_t *)truth->data)[pixel]
            : ((const uint8_t *)truth->data)[pixel * vxr_format_size(truth->format)];
    return value > 0 && isfinite(value) ? value / scale : NAN;
}

/* Percentages of the pixels with ground truth, occluded ones included, as means over the pairs. */
typedef struct score {
    double bad2;       /* off by more than 2 pixels, with the holes filled */
    double density;    /* matched */
    double matched2;   /* off by more than 2 pixels, among the matched */
    double confident;  /* matched, with confidence */
    double confident2; /* off by more than 2 pixels, among those */
} score;

static float filled_at(const vxr_pixels *disparity, int pixel)
{
    const float *row = vxr_pixels_row(disparity, pixel / disparity->width);
    int before = pixel % disparity->width, after = before;
    while (before > 0 && isinf(row[before]))
        before--;
    while (after < disparity->width - 1 && isinf(row[after]))
        after++;
    return fminf(row[before], row[after]);
}

/* Adds one of `count` pairs to the mean. */
static void add_score(score *mean, int count, const scene *pair, const vxr_pixels *truth,
                      float scale, const vxr_stereo_options *options)
{
    oracle_result result = scene_match(test_stream(), pair, options);
    int known = 0, bad = 0, matched = 0, matched_bad = 0, confident = 0, confident_bad = 0;
    for (int pixel = 0; pixel < truth->width * truth->height; pixel++) {
        const float wanted = truth_at(truth, scale, pixel);
        if (isnan(wanted))
            continue;
        const bool wrong = fabsf(filled_at(&result.disparity, pixel) - wanted) > 2;
        const bool found = isfinite(((const float *)result.disparity.data)[pixel]);
        const bool sure = ((const uint8_t *)result.confidence.data)[pixel];
        known++;
        bad += wrong;
        matched += found;
        matched_bad += found && wrong;
        confident += sure;
        confident_bad += sure && wrong;
    }
    mean->bad2 += 100.0 * bad / known / count;
    mean->density += 100.0 * matched / known / count;
    mean->matched2 += 100.0 * matched_bad / matched / count;
    mean->confident += 100.0 * confident / known / count;
    mean->confident2 += 100.0 * confident_bad / confident / count;
    oracle_result_destroy(&result);
}

static score printed(const char *what, score mean)
{
    printf("%s: bad2 %.2f, density %.1f, matched2 %.2f; with confidence %.1f, of those %.2f\n",
           what, mean.bad2, mean.density, mean.matched2, mean.confident, mean.confident2);
    return mean;
}

static score score_with(vxr_stereo_method method, bool accurate)
{
    score mean = {0};
    for (int i = 0; i < PAIRS; i++)
        add_score(&mean, PAIRS, pair_at(i), &truths[i], files[i].scale,
                  VXR_OPTIONS(vxr_stereo_options, .method = method,
                              .disparities = files[i].disparities, .accurate = accurate));
    return printed("public pairs", mean);
}

static void semi_global_matching_is_accurate(void **unused)
{
    (void)unused;
    const score mean = score_with(VXR_STEREO_SGM, false);
    assert_true(mean.bad2 <= 6.5 && mean.density >= 80 && mean.matched2 <= 3);
}

static void block_matching_is_accurate(void **unused)
{
    (void)unused;
    const score mean = score_with(VXR_STEREO_BLOCK, false);
    assert_true(mean.bad2 <= 9 && mean.density >= 75);
}

static void the_accurate_mode_is_more_so(void **unused)
{
    (void)unused;
    const score mean = score_with(VXR_STEREO_SGM, true);
    assert_true(mean.bad2 <= 5 && mean.density >= 90 && mean.confident2 <= 2);
}

/* The left view, the right one, and the true disparity. */
static void film(const vxr_sim *sim, int camera, vxr_pixels shots[3])
{
    const vxr_intrinsics *lens = vxr_sim_intrinsics(sim);
    const int width = lens->width, height = lens->height;
    vxr_image images[3] = {0};
    for (int i = 0; i < 3; i++)
        assert_ok(vxr_image_create(&images[i], test_device(), width, height,
                                   i < 2 ? VXR_U8 : VXR_F32, NULL));
    assert_ok(vxr_sim_stereo(test_stream(), sim, camera, 1, images[0], images[1], NULL));
    assert_ok(vxr_sim_depth(test_stream(), sim, camera, 1, images[2],
                            VXR_OPTIONS(vxr_sim_depth_options, .exact = true)));
    for (int i = 0; i < 3; i++) {
        shots[i] = test_download(test_stream(), images[i]);
        assert_ok(vxr_image_release(&images[i]));
    }
    float *truth = shots[2].data;
    for (int i = 0; i < width * height; i++)
        truth[i] = truth[i] > 0 ? (float)(lens->fx * vxr_sim_baseline(sim) / truth[i]) : NAN;
}

/* The votes' weights were not chosen on these. */
static void the_accurate_mode_gains_on_simulated_pairs_too(void **unused)
{
    (void)unused;
    score means[2] = {0};
    for (int street = 0; street < 2; street++) {
        vxr_sim *sim = NULL;
        assert_ok(vxr_sim_create(&sim, test_device(),
                                 VXR_OPTIONS(vxr_sim_options,
                                             .scene = street ? VXR_SIM_STREET : VXR_SIM_ROOM,
                                             .cameras = 3, .people = 4, .traffic = street)));
        for (int camera = 0; camera < 3; camera++) {
            vxr_pixels shots[3];
            film(sim, camera, shots);
            for (int accurate = 0; accurate < 2; accurate++)
                add_score(&means[accurate], 6, &(scene){shots[0], shots[1]}, &shots[2], 1,
                          VXR_OPTIONS(vxr_stereo_options, .accurate = accurate));
            for (int i = 0; i < 3; i++)
                vxr_pixels_destroy(&shots[i]);
        }
        vxr_sim_destroy(&sim);
    }
    const score plain = printed("default", means[0]), accurate = printed("accurate", means[1]);
    assert_true(accurate.bad2 < 0.9 * plain.bad2 && accurate.confident2 < plain.confident2);
}

static void a_real_pair_gives_the_oracles_bits(void **unused)
{
    (void)unused;
    const scene *pair = pair_at(0);
    vxr_stereo_options options = documented_defaults();
    options.disparities = 20;
    oracle_result expected = oracle_match(&pair->left, &pair->right, &options);
    for (vxr_device *const *device = test_variants(); *device; device++)
        assert_result_equal(scene_match(vxr_device_stream(*device), pair, &options), &expected);
    oracle_result_destroy(&expected);
}

static void surveys_cover_the_truth_and_notice_a_swap(void **unused)
{
    (void)unused;
    for (int i = 0; i < PAIRS; i++) {
        const char *warnings;
        const vxr_stereo_survey survey = scene_inspect(pair_at(i), &warnings);
        float highest = 0;
        for (int pixel = 0; pixel < truths[i].width * truths[i].height; pixel++)
            highest = fmaxf(highest, truth_at(&truths[i], files[i].scale, pixel));
        assert_string_equal(warnings, "");
        assert_int_equal(survey.min_disparity, 0);
        assert_in_range(survey.disparities, (int)highest + 1, 1.5 * highest + 24);
        assert_true(scene_inspect(&(scene){pairs[i].right, pairs[i].left}, &warnings).swapped);
    }
}

static void surveys_notice_raw_pairs(void **unused)
{
    (void)unused;
    static const char *const raw[][3] = {
        {"euroc_pair/mav0/", "cam0/data/1403715273262142976.png",
         "cam1/data/1403715273262142976.png"},
        {"opencv_stereo/", "left01.jpg", "right01.jpg"},
        {"opencv_stereo/", "left02.jpg", "right02.jpg"},
    };
    for (size_t i = 0; i < sizeof raw / sizeof *raw; i++) {
        scene pair = {read_image(raw[i][0], raw[i][1]), read_image(raw[i][0], raw[i][2])};
        const char *warnings;
        const vxr_stereo_survey survey = scene_inspect(&pair, &warnings);
        assert_true(survey.unrectified && !survey.swapped);
        assert_true(survey.row_error > 11 && survey.row_error < 14);
        assert_true(survey.min_disparity > -64);
        scene_destroy(&pair);
    }
}

int main(void)
{
    if (!test_has_data())
        return TEST_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(semi_global_matching_is_accurate),
        cmocka_unit_test(block_matching_is_accurate),
        cmocka_unit_test(the_accurate_mode_is_more_so),
        cmocka_unit_test(the_accurate_mode_gains_on_simulated_pairs_too),
        cmocka_unit_test(a_real_pair_gives_the_oracles_bits),
        cmocka_unit_test(surveys_cover_the_truth_and_notice_a_swap),
        cmocka_unit_test(surveys_notice_raw_pairs),
    };
    const int failures = test_main(tests);
    for (int i = 0; i < PAIRS; i++) {
        scene_destroy(&pairs[i]);
        vxr_pixels_destroy(&truths[i]);
    }
    return failures;
}
