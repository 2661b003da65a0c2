# Hooks for container runtimes.
