# nav2's costmaps on voxrig's grid. Put these two sections in place of those in nav2_params.yaml,
# and start nav2 without its map_server. "map" stands for the frame that voxrig maps in; with a SLAM
# or AMCL give voxrig world_frame:=map, or it may settle on odom before they have started.
global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: map
      robot_base_frame: base_link
      robot_radius: 0.25
      resolution: 0.05
      update_frequency: 2.0
      track_unknown_space: true
      plugins: [voxrig_layer, inflation_layer]
      voxrig_layer:
        plugin: "nav2_costmap_2d::StaticLayer"
        map_topic: /voxrig/map
        map_subscribe_transient_local: true
        subscribe_to_updates: true
      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 0.6

# People are on the same grid, so the controller needs no obstacle layer of its own.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.25
      resolution: 0.05
      update_frequency: 10.0
      rolling_window: true
      width: 4
      height: 4
      plugins: [voxrig_layer, inflation_layer]
      voxrig_layer:
        plugin: "nav2_costmap_2d::StaticLayer"
        map_topic: /voxrig/map
        map_subscribe_transient_local: true
        subscribe_to_updates: true
      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 0.6
