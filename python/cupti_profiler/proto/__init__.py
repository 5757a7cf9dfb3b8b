"""The schemas of the configuration and of the five files, with the modules that protoc makes of them."""
