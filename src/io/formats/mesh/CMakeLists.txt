vxr_sources(voxrig-io glb.c mesh_file.c obj.c ply.c stl.c)
