"""What every other package uses: errors, paths, atomic files and the file watcher."""
