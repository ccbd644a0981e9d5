- id: anu-watcher-preflight
  name: no work artifacts in the pull request
  entry: anu-watcher preflight
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
