"""Read YAML that a person wrote."""

from typing import Any

import yaml

from sayonce.errors import SayonceError


def read_yaml(text: str) -> Any:
    """Every scalar stays text: YAML 1.1 would read the key `on` as a boolean, and 3.10 as 3.1."""
    try:
        return yaml.load(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SayonceError(f"line {line} is not valid YAML ({error.problem}).") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise SayonceError("it is not YAML text.") from error
