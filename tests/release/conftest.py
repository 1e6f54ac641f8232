from team.conftest import operator, postgres  # noqa: F401
