"""The lifecycle that plugins and servers share: the registry says what should run, and a supervisor keeps it up."""
