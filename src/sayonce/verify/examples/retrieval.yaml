# A probe passes when any one of its queries ranks the memory high enough.
# This one needs: sayonce save "Use pnpm, never npm."
probes:
  - title: The package manager
    contains: pnpm  # Or `id: 12`.
    queries:
      - npm install fails
      - which package manager do we use
    expect_in_top: 5
