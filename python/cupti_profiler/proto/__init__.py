"""The schemas of the configuration and of the six files, with the modules that protoc makes of them."""
