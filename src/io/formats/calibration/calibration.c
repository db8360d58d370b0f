/* Tells a calibration's format, and hands it to that format's reader. */
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "draft.h"
#include "io/formats/yaml/tree.h"

static vxr_status refuse_size(const char *name, size_t size)
{
    return vxr_fail(VXR_ERROR_FORMAT, "%s is not a calibration: it has %s, and the limit is %s",
                    name, vxr_bytes_text(size).text, vxr_bytes_text(VXR_MAX_YAML_BYTES).text);
}

static vxr_status read_text(vxr_draft *draft, vxr_text *text)
{
    static const struct {
        bool (*matches)(vxr_text *text);
        vxr_status (*read)(vxr_draft *draft, vxr_text *text);
    } formats[] = {
        {vxr_is_middlebury, vxr_draft_middlebury},
        {vxr_is_kitti, vxr_draft_kitti},
        {vxr_is_ost, vxr_draft_ost},
    };
    if (text->size > VXR_MAX_YAML_BYTES)
        return refuse_size(text->name, text->size);
    for (size_t i = 0; i < VXR_COUNT_OF(formats); i++) {
        const bool matches = formats[i].matches(text);
        vxr_text_rewind(text);
        if (matches)
            return formats[i].read(draft, text);
    }
    bool has_keys;
    VXR_TRY(vxr_draft_keys(draft, text, &has_keys));
    return has_keys ? VXR_OK : vxr_draft_matrix(draft, text);
}

static bool looks_like_numbers(const char *source)
{
    vxr_row row;
    double first;
    vxr_row_split(&row, vxr_chars_of(source));
    return !strchr(source, '/') && row.count > 0 && vxr_chars_number(row.fields[0], &first);
}

static vxr_status read_source(vxr_draft *draft, const char *source)
{
    VXR_REQUIRE(source);
    struct stat file;
    const bool exists = stat(source, &file) == 0;
    if (!exists && looks_like_numbers(source))
        return vxr_draft_numbers(draft, source);
    if (exists && S_ISREG(file.st_mode) && (size_t)file.st_size > VXR_MAX_YAML_BYTES)
        return refuse_size(source, (size_t)file.st_size);

    vxr_text text = {0};
    VXR_TRY(vxr_text_read(&text, source));
    const vxr_status status = read_text(draft, &text);
    vxr_text_destroy(&text);
    return status;
}

static vxr_status start(vxr_draft *draft, const vxr_calibration_options *options)
{
    *draft = (vxr_draft){0};
    VXR_TRY(VXR_READ_OPTIONS(&draft->options, options));
    const double baseline = draft->options.baseline;
    if (!(baseline >= 0 && isfinite(baseline)))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the baseline is %g; give metres above 0", baseline);
    return VXR_OK;
}

vxr_status vxr_calibration_read(const char *source, vxr_calibration *calibration,
                                const vxr_calibration_options *options)
{
    VXR_REQUIRE(source);
    VXR_REQUIRE(calibration);
    vxr_draft draft;
    VXR_TRY(start(&draft, options));
    VXR_TRY(read_source(&draft, source));
    return vxr_draft_assemble(&draft, source, false, calibration);
}

vxr_status vxr_calibration_read_stereo(const char *const *sources, int count,
                                       vxr_calibration *calibration,
                                       const vxr_calibration_options *options)
{
    VXR_REQUIRE(sources);
    VXR_REQUIRE(calibration);
    if (count < 1)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: count is %d; give a file", __func__, count);
    vxr_draft draft;
    VXR_TRY(start(&draft, options));
    char names[600] = "";
    for (int i = 0; i < count; i++) {
        VXR_TRY(read_source(&draft, sources[i]));
        vxr_append(names, sizeof names, "%s%s", i ? " and " : "", sources[i]);
    }
    return vxr_draft_assemble(&draft, names, true, calibration);
}

vxr_status vxr_calibration_decode(const char *name, const void *bytes, size_t size,
                                  vxr_calibration *calibration,
                                  const vxr_calibration_options *options)
{
    VXR_REQUIRE(name);
    VXR_REQUIRE(bytes);
    VXR_REQUIRE(calibration);
    if (size > VXR_MAX_YAML_BYTES)
        return refuse_size(name, size);
    vxr_draft draft;
    VXR_TRY(start(&draft, options));
    vxr_text text = {0};
    VXR_TRY(vxr_text_decode(&text, name, bytes, size));
    const vxr_status status = read_text(&draft, &text);
    vxr_text_destroy(&text);
    VXR_TRY(status);
    return vxr_draft_assemble(&draft, name, false, calibration);
}
