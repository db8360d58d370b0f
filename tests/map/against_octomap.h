#ifndef TESTS_MAP_AGAINST_OCTOMAP_H
#define TESTS_MAP_AGAINST_OCTOMAP_H

/* Asserts that a saved map, made with the defaults, is nearly what OctoMap makes of the recording.
 */
void assert_overlaps_octomap(const char *map_path, const char *folder, const char *intrinsics);

#endif
