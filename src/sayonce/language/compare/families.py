"""Families of alternatives: choosing one member for a purpose gives up the others."""

from sayonce.toolchain.catalogue import TOOL_FAMILIES, Family

FAMILIES = TOOL_FAMILIES | {
    "human languages": Family(
        "english german french spanish portuguese italian dutch polish russian ukrainian turkish chinese"
        " japanese korean vietnamese hindi arabic swedish",
        "language",
    ),
    "spellings": Family("british american", "spelling english", True),
    "formats": Family("json yaml toml xml csv ini protobuf parquet markdown rst asciidoc", "format file"),
    "protocols": Family("rest graphql grpc soap trpc", "api"),
    "letter case": Family(
        "snakecase camelcase pascalcase kebabcase screamingcase uppercase lowercase titlecase sentencecase",
        "case letter format",
    ),
    "indentation": Family("tab space", "indent", True),
    "quotes": Family("singlequote doublequote", "string quote", True),
    "line endings": Family("lf crlf", "line suffix newline", True),
    "integration": Family("rebase squash mergecommit", "merge pr branch"),
    "modules": Family("esm commonjs", "module import syntax", True),
    "paths": Family("relative absolute", "path"),
    "exports": Family("namedexport defaultexport", "export", True),
    "components": Family("functioncomponent classcomponent", "react component", True),
    "docstrings": Family("googlestyle numpystyle sphinxstyle", "docstring format", True),
    "length": Family("concise verbose"),
    "tone": Family("formal casual", "tone"),
    "concurrency": Family("parallel serial"),
    "tense": Family("imperative pasttense presenttense", "mood tense"),
    "zones": Family("utc localtime", "time timezone zone"),
    "log levels": Family("debug info warn trace", "level"),
    "licences": Family("mit apache gpl agpl bsd mpl", "license", True),
    "password hashes": Family("bcrypt scrypt argon2 pbkdf2", "password hash", True),
    "branches": Family("main master develop trunk", "branch", scopes=True),
    "days": Family("monday tuesday wednesday thursday friday saturday sunday"),
    "periods": Family("hourly daily nightly weekly fortnightly monthly quarterly yearly"),
}
