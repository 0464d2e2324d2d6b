"""One reader for each foreign result format, shared by `import` and the harness adapters. Pure."""
