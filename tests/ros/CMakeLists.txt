foreach(name tf_buffer tf_rules bag_tf bag_clocks bag_damage bag_images bag_clouds
        bag_pictures point_records)
    vxr_test(${name} LIBRARIES playback bag_writer)
endforeach()

vxr_fuzz(ros_message LIBRARIES bag_writer)
