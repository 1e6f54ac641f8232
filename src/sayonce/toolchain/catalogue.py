"""The one catalogue of developer tools: programs, libraries, and which of them are alternatives."""

from dataclasses import dataclass

from sayonce.patterns import vocabulary


@dataclass(frozen=True, slots=True)
class Family:
    members: str
    topic: str = ""  # Words that only say what any member is for.
    sole: bool = False  # A project has one, so two choices clash even with no purpose named.
    programs: bool = False  # The members are commands, and running one defies a choice of another.
    scopes: bool = False  # A member is as often the place of a rule ("in Python") as a choice.


TOOL_FAMILIES = {
    "node packages": Family(
        "npm pnpm yarn bun", "package manager install dependency script node javascript", True, True
    ),
    "python packages": Family(
        "pip uv poetry pipenv pdm conda",
        "package manager install dependency python environment venv virtualenv",
        True,
        True,
    ),
    "jvm builds": Family("maven gradle sbt", "build system java", True, True),
    "containers": Family("docker podman nerdctl", "container image build runtime", True, True),
    "infrastructure": Family("terraform opentofu pulumi cloudformation cdk", "infrastructure", True, True),
    "node tests": Family("jest vitest mocha jasmine ava", "test runner unit javascript", True, True),
    "python tests": Family("pytest unittest nose", "test runner unit python", True),
    "browser tests": Family("playwright cypress selenium puppeteer", "test browser e2e", True),
    "python formatting": Family("black ruff yapf autopep8", "format formatter python"),
    "python linting": Family("flake8 pylint pyflakes", "lint linter python"),
    "type checking": Family("mypy pyright pyre", "type check checker python", True),
    "node formatting": Family("prettier biome dprint", "format formatter javascript"),
    "bundlers": Family("webpack vite rollup esbuild parcel turbopack rspack", "bundle bundler build", True),
    "task runners": Family("makefile justfile taskfile bazel cmake meson", "build system task runner"),
    "views": Family("react vue svelte angular solidjs preact htmx", "ui frontend component", True),
    "python servers": Family("django flask fastapi litestar", "web api server backend", True),
    "node servers": Family("express fastify koa hono nestjs", "web api server backend", True),
    "styling": Family("tailwind bootstrap sass cssmodules styledcomponents", "css styling", True),
    "state": Family("redux zustand mobx jotai recoil", "state store", True),
    "orms": Family("prisma drizzle typeorm sequelize knex", "orm database query", True),
    "python http": Family("httpx aiohttp urllib", "http client request call"),
    "dates": Family("moment dayjs luxon date-fns", "date time", True),
    "stores": Family(
        "postgres mysql mariadb sqlite mongodb redis memcached dynamodb cassandra clickhouse"
        " elasticsearch rabbitmq kafka sqs nats s3 duckdb",
        scopes=True,
    ),
    "hosts": Family(
        "aws gcp azure heroku vercel netlify cloudflare fly.io digitalocean hetzner", "host cloud deploy"
    ),
    "pipelines": Family("githubactions jenkins circleci travis gitlabci buildkite", "ci pipeline", True),
    "trackers": Family("jira linear trello asana githubissues", "ticket issue track tracker", True),
    "languages": Family(
        "python javascript typescript golang go rust java kotlin ruby php swift bash scala elixir c++ c#",
        "language",
        scopes=True,
    ),
    "validation": Family("zod yup joi valibot arktype", "validation validate schema", True),
}

# The commands of members that go by another name, or by several.
COMMANDS_OF = {
    "pip": ("pip", "pip3"),
    "maven": ("mvn", "mvnw"),
    "gradle": ("gradle", "gradlew"),
    "opentofu": ("tofu",),
    "docker": ("docker", "docker-compose"),
}

# Programs whose names are no ordinary words, so that a rule needs no backticks around them.
PROGRAMS = vocabulary(
    "npm npx pnpm yarn bun bunx deno pip pip3 pipx uv uvx poetry pipenv pdm conda mvn gradle sbt cargo rustup"
    " git gh docker docker-compose podman kubectl helm terraform tofu pulumi gcloud sudo rm"
    " chmod chown curl wget"
    " ssh scp rsync sed awk grep rg pkill killall apt apt-get brew pytest tox jest vitest mocha"
    " eslint tsc mypy"
    " pyright ruff flake8 pylint isort psql alembic prisma dotnet composer systemctl xcodebuild python3"
)
# These count only where nothing else can be meant, as in "use ruff, not black".
WORDLIKE_PROGRAMS = vocabulary(
    "make black prettier find cat kill python node go rails rake bundle just cd echo"
)
TOOLBOXES = vocabulary("git gh docker podman kubectl helm terraform cargo aws gcloud az brew systemctl")
KNOWN_SUBCOMMANDS = vocabulary(
    "install uninstall add remove update upgrade publish run test build dev start ci audit fix"
    " push pull commit"
    " reset rebase merge stash checkout restore clean tag branch switch cherry-pick revert"
    " config apply destroy"
    " delete exec compose up down prune system volume migrate db deploy pr create release sync"
    " lock fmt clippy"
)
# Programs that only run their arguments, each with the number of its own operands that come first.
WRAPPERS = {"timeout": 1, "gtimeout": 1, "flock": 1, "taskset": 1} | dict.fromkeys(
    vocabulary(
        "sudo doas env time nice ionice xargs watch stdbuf exec nohup setsid command builtin caffeinate"
        " unbuffer strace parallel xvfb-run cross-env dotenv env-cmd corepack"
    ),
    0,
)
LAUNCHERS = vocabulary("npx bunx uvx pnpx") | {
    f"{program} {subcommand}"
    for subcommand, programs in (
        ("run", "uv poetry pipenv pdm pipx hatch"),
        ("exec", "pnpm yarn npm bundle"),
        ("dlx", "pnpm yarn"),
    )
    for program in programs.split()
}
NODE_TOOLS = vocabulary("jest vitest mocha eslint prettier tsc prisma playwright")  # `pnpm NAME` runs one.
INSTALLERS = vocabulary("npm pnpm yarn bun pip pip3 uv poetry pipenv pdm conda cargo go gem bundle composer")
# The subcommands with which a package manager only looks something up. `yarn view` would run a script.
PACKAGE_QUERIES = {
    program: tuple(tuple(query.split()) for query in queries.split(", "))
    for program, queries in {
        "npm": "view, v, info, show, search, ls, list, why, explain, outdated, ping, whoami, root, prefix,"
        " config get, config list, pkg get, dist-tag ls",
        "pnpm": "view, v, info, show, search, ls, list, why, outdated, root, config get, config list",
        "yarn": "info, npm info, list, why, outdated, config get, config list",
        "bun": "info, why, outdated, pm view, pm ls",
        "pip": "list, show, freeze, check, inspect, index, search, config get, config list",
        "uv": "pip list, pip show, pip freeze, pip check, pip tree, python list, tool list",
        "poetry": "show, search, env info, env list",
        "pipenv": "graph",
        "pdm": "show, search, list, outdated",
        "conda": "search, list, info, env list",
    }.items()
}

TESTING = (
    "pytest, jest, vitest, tox, rspec, phpunit, unittest, npm test, npm run test, pnpm"
    " test, yarn test, bun test, go test, cargo test, make test, mvn test, gradle test, dotnet test"
)
ADDING = "npm install --save, pnpm add, yarn add, bun add, uv add, poetry add, cargo add, go get"
DEPLOYING = (
    "terraform apply, kubectl apply, helm upgrade, fly deploy, make deploy, npm run"
    " deploy, pnpm deploy, cdk deploy, wrangler deploy, deploy.sh"
)
PUBLISHING = (
    "npm publish, pnpm publish, yarn publish, cargo publish, uv publish, twine upload, gh release create"
)
MIGRATING = (
    "alembic upgrade, prisma migrate, rails db:migrate, python manage.py migrate, python3 manage.py migrate,"
    " make migrate"
)
SERVING = "npm run dev, npm start, pnpm dev, pnpm run dev, yarn dev, bun dev, bun run dev, next dev"

LIBRARY_FAMILIES = ("dates", "state", "orms", "python http", "python tests", "node tests", "browser tests")
LIBRARIES = vocabulary(
    "lodash underscore ramda jquery axios requests superagent node-fetch pandas polars numpy scipy tensorflow"
    " torch pydantic marshmallow sqlalchemy celery pickle pytz loguru argparse typer enzyme chai"
    " sinon rxjs zod"
    " yup joi formik mongoose langchain styled-components immer chalk dotenv lombok guava tokio anyhow gorm"
    " testify logrus react vue express flask django fastapi bootstrap"
) | {member for name in LIBRARY_FAMILIES for member in TOOL_FAMILIES[name].members.split()}

# Each is a name, then its other spellings after `=`.
TECHNOLOGIES = """
Python, JavaScript, TypeScript, Java, Kotlin, Scala, Ruby, PHP, Perl, Haskell, Elixir, Erlang, Clojure, Lua,
Zig, OCaml, C++=cpp, C#=csharp, F#, SQL, HTML, CSS, Sass=scss, WebAssembly=wasm, Bash, Zsh, PowerShell,
.NET=dotnet, Node.js=nodejs, Deno, PyPy, CPython, Cython, JVM, LLVM, CUDA, Linux, macOS=osx, iOS, Android,
Debian, Ubuntu, WSL, SQLite=sqlite3, PostgreSQL=postgres, MySQL, MariaDB, MongoDB=mongo, Redis, Valkey,
Memcached, DynamoDB, Cassandra, ClickHouse, DuckDB, BigQuery, Elasticsearch, OpenSearch, Neo4j, Supabase,
Firebase, pgvector, FTS5, Kafka, RabbitMQ, NATS, SQS, Celery, Sidekiq, Airflow, dbt, GraphQL, gRPC,
Protobuf, OpenAPI, WebSocket=websockets, HTTP, TLS, SSH, DNS, OAuth=oauth2, OIDC, JWT, SAML, CORS, JSON,
YAML, TOML, XML, CSV, Markdown, MCP, Vue=vue.js=vuejs, Svelte, SvelteKit, Angular, Next.js=nextjs, Nuxt,
Astro, htmx, jQuery, Redux, Zustand, Tailwind=tailwindcss, Electron, Tauri, Flutter, React Native, SwiftUI,
Qt, Storybook, Zod, Lodash, Axios, Django, FastAPI, Starlette, Pydantic, SQLAlchemy, Alembic, Uvicorn,
Gunicorn, asyncio, httpx, Jinja=jinja2, Fastify, NestJS, Hono, tRPC, Prisma, TypeORM, Laravel, Symfony,
Spring Boot, Hibernate, Tokio, Axum, Serde, NumPy, SciPy, pandas, Polars, PyTorch, TensorFlow,
scikit-learn=sklearn, Jupyter, ONNX, LangChain, Ollama, OpenAI, pytest, unittest, tox, Jest, Vitest,
Cypress, Playwright, Selenium, Puppeteer, JUnit, RSpec, mypy, Pyright, Ruff, Flake8, Pylint, ESLint, Biome,
Clippy, pre-commit, Sphinx, MkDocs, npm, pnpm, pip, uv, conda, setuptools, PyPI, Maven, Gradle, Bazel,
CMake, Nix, Homebrew, Vite, webpack, esbuild, Git, GitHub, GitLab, GitHub Actions, Jenkins, CircleCI,
Docker, Podman, Kubernetes=k8s, Terraform, Pulumi, Ansible, nginx, systemd, AWS, S3, EC2, GCP, Azure,
Cloudflare, Vercel, Netlify, Heroku, Prometheus, Grafana, Datadog, OpenTelemetry, Twilio, Auth0, Keycloak
"""
# Ordinary words too, so they count only when written with their capital in the middle of a sentence.
WORDLIKE_TECHNOLOGIES = """
Go, Rust, Swift, Dart, React, Node, Bun, Yarn, Poetry, Cargo, Flask, Express, Rails, Spring, Black,
Prettier, Mocha, Drizzle, Remix, Bootstrap, Babel, Rollup, Windows, Helm, Lambda, Vault, Stripe, Sentry,
Slack, Spark, Snowflake
"""
_SCRIPT_LIBRARIES = LIBRARIES | vocabulary("node next nuxt three chart d3 day nest alpine")


def is_library_name(word: str) -> bool:
    """True of "moment.js", which only looks like a file."""
    return word.lower().endswith(".js") and word.lower()[:-3] in _SCRIPT_LIBRARIES
