"""The steps of action.yml: the same measuring and report, on a GitHub Actions runner."""
