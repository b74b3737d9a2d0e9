"""The disk: files, settings, the lock and the watcher."""
