"""Find the rules, corrections and decisions in a prompt, in the user's own words.

It keeps little and aims to be right: see `docs/benchmarks.md`. Importing it loads no model and compiles
no pattern, so a cold daemon can answer at once.
"""

from sayonce.language.detect.detector import Catch, detect, may_need_answer
from sayonce.language.detect.grammar import is_for_all_projects, kind_of

__all__ = ["Catch", "detect", "is_for_all_projects", "kind_of", "may_need_answer"]
