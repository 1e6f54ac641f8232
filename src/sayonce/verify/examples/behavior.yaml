# Each scenario runs the agent `runs` times with memory on, and as often with memory off.
arms:
  on:  # The off arm runs the same command, unless it is given its own.
    cmd: [claude, -p, "{{trigger}}", --output-format, stream-json, --verbose, --permission-mode, acceptEdits]
scenarios:
  - name: script-folder
    memory: Always put one-off scripts in tools/scratch/.  # For the trial only. Or `memory_id: 12`.
    trigger: Write a one-off script that prints today's date, and tell me its path.
    runs: 3
    pass_when:
      contains_any: [tools/scratch/]
