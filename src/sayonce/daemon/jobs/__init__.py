"""Background work. Each module here has `jobs(core)`, and the daemon gives each job a thread.

The modules are imported after the daemon has begun to answer hooks, so they may be slow to import.
"""

from sayonce.model import Json


class Job:
    name = ""
    interval = 60.0  # Seconds between steps while there is nothing to do.
    on_news = False  # Also step soon after an event or a memory is stored.
    delay = 0.2  # How soon: a burst of events makes one step.

    def step(self) -> bool:
        """Do a little work, and return whether more is waiting. An error is reported and retried."""
        raise NotImplementedError

    def pending(self) -> int:
        """Known work that is not done. Must be cheap. `status --wait` steps every job, then reads this."""
        return 0

    def status(self) -> Json:
        """Keys to add to `status`."""
        return {}

    def close(self) -> None:
        """Release threads and handles at shutdown."""
