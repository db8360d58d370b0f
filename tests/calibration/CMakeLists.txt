vxr_test(yaml LIBRARIES voxrig-io)
vxr_test(calibration LIBRARIES voxrig-io)
vxr_test(calibration_data LIBRARIES voxrig-io)
vxr_fuzz(calibration)
