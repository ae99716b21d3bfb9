"""The tables of config.toml, one file each."""
