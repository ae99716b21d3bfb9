"""Makes, packs, fetches and installs plugins as ZIP packages."""
