vxr_sources(voxrig-io
    holdings.c merger.c news.c outbox.c packet.c piece.c place_table.c sender.c spans.c)
