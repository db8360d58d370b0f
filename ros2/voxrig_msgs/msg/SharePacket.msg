# A sender's report of changed blocks, or a merger's request. docs/share-packets.md has the format.
uint8[] data
