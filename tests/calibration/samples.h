/* One camera and one pair, 0.1 m wide, in every format. */
#ifndef TESTS_CALIBRATION_SAMPLES_H
#define TESTS_CALIBRATION_SAMPLES_H

#include <voxrig/camera.h>

#define MATRIX "[500, 0, 320, 0, 501, 240.5, 0, 0, 1]"
#define ROS(tx)                                                                                    \
    "image_width: 640\nimage_height: 480\ncamera_matrix: {rows: 3, cols: 3, data: " MATRIX "}\n"   \
    "distortion_model: plumb_bob\ndistortion_coefficients: {data: [-0.25, 0.1, 0, 0, 0]}\n"        \
    "rectification_matrix: {data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}\n"                                  \
    "projection_matrix: {data: [400, 0, 310, " tx ", 0, 400, 230, 0, 0, 0, 1, 0]}\n"
#define OST(tx)                                                                                    \
    "[image]\nwidth\n640\nheight\n480\n[cam]\ncamera matrix\n500 0 320\n0 501 240.5\n0 0 1\n"      \
    "distortion\n-0.25 0.1 0 0 0\nrectification\n1 0 0\n0 1 0\n0 0 1\n"                            \
    "projection\n400 0 310 " tx "\n0 400 230 0\n0 0 1 0\n"
#define SENSOR(indent)                                                                             \
    indent "intrinsics: [500, 501, 320, 240.5]\n" indent "resolution: [640, 480]\n" indent         \
           "distortion_model: radtan\n" indent "distortion_coeffs: [-0.25, 0.1, 0, 0]\n"
#define EUROC(y) SENSOR("") "T_BS: {data: [0, -1, 0, 0, 1, 0, 0, " y ", 0, 0, 1, 0, 0, 0, 0, 1]}\n"
#define OPENCV_LENSES                                                                              \
    "%YAML:1.0\nM1: !!opencv-matrix {data: " MATRIX "}\nD1: [-0.25, 0.1, 0, 0, 0]\n"               \
    "M2: " MATRIX "\nD2: [-0.25, 0.1, 0, 0, 0]\n"
#define KITTI(index, tx) "P" index ": 500 0 320 " tx " 0 501 240.5 0 0 0 1 0\n"
#define KITTI_RAW(index, tx)                                                                       \
    "S_0" index ": 6.4e+02 480\nK_0" index ": 500 0 320 0 501 240.5 0 0 1\n"                       \
    "D_0" index ": -0.25 0.1 0 0 0\nS_rect_0" index ": 600 400\n"                                  \
    "R_rect_0" index ": 1 0 0 0 1 0 0 0 1\nP_rect_0" index ": 400 0 300 " tx                       \
    " 0 400 200 0 0 0 1 0\n"
#define FIVE "[-0.25, 0.1, 0, 0, 0]"
#define IDENTITY "[1, 0, 0, 0, 1, 0, 0, 0, 1]"
#define ORB_PINHOLE(name)                                                                          \
    name ".fx: 500.0\n" name ".fy: 501\n" name ".cx: 320\n" name ".cy: 240.5\n"
#define ORB(name) ORB_PINHOLE(name) name ".k1: -0.25\n" name ".k2: 0.1\n"
#define ORB_SIZE "Camera.width: 640\nCamera.height: 480\n"
#define ORB_MATRICES(side, tx)                                                                     \
    side ".K: " MATRIX "\n" side ".D: !!opencv-matrix\n  data:" FIVE "\n" side ".R: " IDENTITY     \
         "\n" side ".P: [400, 0, 310, " tx ", 0, 400, 230, 0, 0, 0, 1, 0]\n"
#define XML(name, data)                                                                            \
    "<" name " type_id=\"opencv-matrix\">\n<dt>d</dt><data>\n" data "</data></" name ">\n"
#define ZED(section, fx) "[" section "]\nfx=" fx "\nfy=350\ncx=335.5\ncy=187.5\nk1=-0.17\n\n"
#define ZED_FILE                                                                                   \
    ZED("LEFT_CAM_HD", "700")                                                                      \
    ZED("RIGHT_CAM_HD", "701")                                                                     \
    ZED("LEFT_CAM_VGA", "350")                                                                     \
    ZED("RIGHT_CAM_VGA", "351") "[STEREO]\nBaseline=120\nTY=0\nCV_VGA=0.1\nCV_HD=0\n"
#define AZURE_FILE                                                                                 \
    "{\"CalibrationInformation\":{\"Cameras\":[{\"Intrinsics\":{\"ModelParameters\":"              \
    "[0.5,0.5,0.5,0.25,1,2,3,4,5,6,0,0,0.02,0.01],\"ModelType\":\"CALIBRATION_"                    \
    "LensDistortionModelBrownConrady\"},"                                                          \
    "\"Location\":\"CALIBRATION_CameraLocationD0\"}]}}"

static const struct {
    const char *content, *format;
    int width;
    vxr_lens lens;
} cameras[] = {
    {"500 0 320\n0 501 240.5\n0 0 1", "camera matrix"},
    {"\xEF\xBB\xBFKinect: lab\r\n# K\r\n500;0;320\r\n\r\n0;501;240,5\r\n0;0;1\r\n",
     "camera matrix"},
    {"500,0,0\n0,501,0\n320,240.5,1\n", "camera matrix"},
    {"[[500, 0, 320],\n [0, 501, 240.5],\n [0, 0, 1]]\n", "camera matrix"},
    {"500 0 320 0\n0 501 240.5 0\n0 0 1 0\n0 0 0 1\n", "camera matrix"},
    {"fx fy cx cy\n500 501 320 240.5\n", "fx,fy,cx,cy"},
    {ROS("0"), "ROS camera_info", 640, VXR_LENS_BROWN_CONRADY},
    {OST("0"), "ROS ost.txt", 640, VXR_LENS_BROWN_CONRADY},
    {"height: 480\nwidth: 640\ndistortion_model: \"equidistant\"\nd:\n- -0.25\n- 0.1\n- 0\n- 0\n"
     "k: " MATRIX "\np: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]\n---\n",
     "ROS camera_info", 640, VXR_LENS_KANNALA_BRANDT},
    {"cameraMatrix: " MATRIX "\ndistCoeffs: [[-0.25, 0.1, 0, 0]]\nfisheye_model: 0\n", "OpenCV", 0,
     VXR_LENS_BROWN_CONRADY},
    {"// saved by hand\n{\n\t\"width\" : 640,\n\t\"height\" : 480,\n\t\"intrinsic_matrix\" :\n"
     "\t[500, 0, 0, 0, 501, 0, 320, 240.5, 1]\n}",
     "Open3D", 640},
    {"{\"fx\":500,\"fy\":501,\"ppx\":320,\"ppy\":240.5,\"coeffs\":[-0.25,0.1,0,0,0],"
     "\"model\":\"distortion.inverse_brown_conrady\"}",
     "RealSense", 0, VXR_LENS_INVERSE_BROWN_CONRADY},
    {"{\"fx\":500,\"fy\":501,\"ppx\":320,\"ppy\":240.5,\"coeffs\":[-0.25,0.1,0,0,0],\"model\":5}",
     "RealSense", 0, VXR_LENS_KANNALA_BRANDT},
    {"FX: 500\nFY: 501\nCX: 320\nCY: 240.5\nk1: -0.25\nk2: 0.1\n", "RealSense", 0,
     VXR_LENS_BROWN_CONRADY},
    {EUROC("0"), "EuRoC", 640, VXR_LENS_BROWN_CONRADY},
    {"%YAML:1.0\ncameraMatrix: " MATRIX "\ndistortionCoefficients: " FIVE "\nrotation: " IDENTITY
     "\n",
     "OpenCV", 0, VXR_LENS_BROWN_CONRADY},
    {"%YAML:1.0\nCamera.type: \"PinHole\"\n" ORB("Camera1") ORB_SIZE "Viewer.PointSize:2\n",
     "ORB-SLAM", 640, VXR_LENS_BROWN_CONRADY},
    {"Camera.type: \"KannalaBrandt8\"\n" ORB("Camera") ORB_SIZE, "ORB-SLAM", 640,
     VXR_LENS_KANNALA_BRANDT},
    {"model_type: PINHOLE\nimage_width: 640\nimage_height: 480\nfisheye: 1\nmin_dist: 30\n"
     "distortion_parameters:\n  k1: -0.25\n  k2: 0.1\nprojection_parameters:\n  fx: 500\n  fy: "
     "501\n  cx: 320\n  cy: 240.5\n",
     "VINS", 640, VXR_LENS_BROWN_CONRADY},
    {"model_type: KANNALA_BRANDT\nprojection_parameters:\n  k2: -0.25\n  k3: 0.1\n  k4: 0\n  k5: "
     "0\n"
     "  mu: 500\n  mv: 501\n  u0: 320\n  v0: 240.5\n",
     "VINS", 0, VXR_LENS_KANNALA_BRANDT},
    {"{\"camera\": {\"w\": 640, \"h\": 480, \"fx\": 500, \"fy\": 501, \"cx\": 320, \"cy\": 240.5}}",
     "Replica", 640},
    {"{\"parameters\": [{\"intrinsic\": {\"width\": 640, \"height\": 480, "
     "\"intrinsic_matrix\": " MATRIX "}}, {}]}",
     "Open3D", 640},
    {"<?xml version=\"1.0\"?>\n<opencv_storage>\n<image_size>640 480</image_size>" XML(
         "camera_matrix", "500. 0. 320.\n 0. 501. 240.5 0. 0. 1.")
         XML("distortion_coefficients", "-2.5e-01 0.1 0. 0. 0.") "</opencv_storage>\n",
     "OpenCV", 640, VXR_LENS_BROWN_CONRADY},
    {",cx,cy,fx,fy,k1,k2\n0,320,240.5,500,501,-0.25,0.1\n", "fx,fy,cx,cy", 0,
     VXR_LENS_BROWN_CONRADY},
    {"%time,field.header.frame_id,field.height,field.width,field.distortion_model,field.D0,field."
     "D1,field.K0,"
     "field.K1,field.K2,field.K3,field.K4,field.K5,field.K6,field.K7,field.K8,field.roi.width\n"
     "7,,480,640,plumb_bob,-0.25,0.1,500,0,320,0,501,240.5,0,0,1,0\n",
     "OpenCV", 640, VXR_LENS_BROWN_CONRADY},
    {"1,2,camera,480,640,plumb_bob,-0.25,0.1,0,0,0,500,0,320,0,501,240.5,0,0,1,1,0,0,0,1,0,0,0,1,"
     "400,0,310,0,0,400,230,0,0,0,1,0,0,0,0,0,0,0,False\n",
     "ROS camera_info", 640, VXR_LENS_BROWN_CONRADY},
    /* Windows-1252. */
    {"# Tiefenkamera in der K\xFC"
     "che, bei 20\xB0"
     "C kalibriert\r\n" ROS("0"),
     "ROS camera_info", 640, VXR_LENS_BROWN_CONRADY},
};

/* In one file or in two. */
static const char *const pairs[][2] = {
    {ROS("0"), ROS("-40")},
    {OST("0") OST("-40")},
    {EUROC("0.5"), EUROC("0.6")},
    {OPENCV_LENSES, "R: [1, 0, 0, 0, 1, 0, 0, 0, 1]\nT: [-0.1, 0, 0]\n"},
    {OPENCV_LENSES "R: [0, 0, 0]\nT: [[0.1], [0], [0]]\n"},
    {"cam0:\n" SENSOR("  ") "cam1:\n" SENSOR(
        "  ") "  T_cn_cnm1:\n  - [1, 0, 0, -0.1]\n"
              "  - [0, 1, 0, 0]\n  - [0, 0, 1, 0]\n  - [0, 0, 0, 1]\n"},
    {KITTI("0", "0") KITTI("1", "-50") KITTI("2", "5") KITTI("3", "-55")},
    {"CAM0 = [500 0 320; 0 501 240,5; 0 0 1]\ncam1=[500 0 325; 0 501 240.5; 0 0 "
     "1]\nbaseline=100,0"},
    {"calib_time: 09-Jan-2012 13:57:47\n" KITTI_RAW("0", "0") KITTI_RAW("1", "-40")},
    {ORB("Camera1")
         ORB("Camera2") "Stereo.T_c1_c2: [1, 0, 0, 0.1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]\n"},
    {ORB("Camera") ORB("Camera2") "Tlr: [1, 0, 0, 0.1, 0, 1, 0, 0, 0, 0, 1, 0]\n"},
    {"Camera.type: Rectified\n" ORB_PINHOLE("Camera1") "Stereo.b: 0.1\n"},
    {ORB_PINHOLE("Camera1") ORB_PINHOLE("Camera2") "Stereo.b: 0.1\n"},
    {ORB_PINHOLE("Camera") "Camera.bf: 50\n"},
    {ORB_PINHOLE("Camera") "Camera.focal_x_baseline: 50\n"},
    {"%YAML:1.0\nCamera.fx: 400\nCamera.k1: 0\n" ORB_MATRICES("LEFT", "0")
         ORB_MATRICES("RIGHT", "-40")},
    {OPENCV_LENSES, "<opencv_storage>" XML("R", "0 0 0") XML("T", "-0.1 0 0") "</opencv_storage>"},
};

#endif
