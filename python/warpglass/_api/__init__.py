"""What `warpglass` exports. Import the names from there; these modules may move."""
