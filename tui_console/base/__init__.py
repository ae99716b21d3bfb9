"""What every other package uses: errors, paths, atomic files, the rules for HTTP and the file watcher."""
