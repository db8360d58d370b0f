# The parameters that most robots change. `ros2 param dump /voxrig` prints them all.
/**:
  ros__parameters:
    band: [0.1, 1.5] # the heights at which something is in the robot's way
    surface: false   # true also makes a coloured mesh

    # These are found if they are left out.
    # topics: [/camera/depth/image_rect_raw, /lidar/points]
    # world_frame: map

    # Without these two, voxels are 5 cm and rays reach 5 m, or for lidars alone up to 25 m.
    # voxel: 0.1
    # max_range: 10.0

    # max_ranges: [/lidar/points=30]
    # robot_topic: robot_description # keeps the robot's own body out of the map
    # folder: /home/robot/maps
    # outputs: [site.vxm, site.yaml]
    # save_every: 60.0
