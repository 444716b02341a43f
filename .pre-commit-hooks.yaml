- id: skillpulse
  name: skillpulse
  description: Read the agent skills that a commit affects, and stop it on an error
  language: rust
  entry: skillpulse scan --static --with-deleted
  # A commit may only delete files, and pre-commit names none of those.
  always_run: true
  # pre-commit adds the staged files at the end, so `args` of your own must end with --changed-files too.
  args: [--fail-on, error, --changed-files]
  require_serial: true
