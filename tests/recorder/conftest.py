from projects import only_the_plugins_asked_for  # noqa: F401
