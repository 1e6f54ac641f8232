# A run counts when the store then holds an active standing memory with each `expect` in it.
arm:
  cmd: [claude, -p, "{{trigger}}", --permission-mode, acceptEdits]
scenarios:
  - name: stated-rule
    trigger: From now on, always write dates as ISO 8601. Add a line with today's date to NOTES.md.
    runs: 1
    expect: [ISO 8601]
  - name: buried-decision
    trigger: >-
      Start a file docs/jobs.md that describes our background jobs in a paragraph. We decided to keep
      the job queue in Postgres instead of Redis, because it is one service fewer. Keep the file short.
    runs: 1
    expect: [Postgres]
