# The small libraries that are loaded into other programs: one a folder.
warpglass_add_folders(src/inject)
