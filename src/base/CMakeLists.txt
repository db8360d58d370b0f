# Both libraries link these. Each shared one has its own copy, so no state here can be shared.
target_sources(voxrig-base-objects PRIVATE
    allocation.c clock.c intrinsics.c messages.c pixels.c prefetch.c processor.c sized_structs.c
    snapshot.c snapshot_surface.c threads.c voxels.c)

# A thread has one message, whichever library failed. libvoxrig holds it, behind public functions.
vxr_sources(voxrig status.c)
