packages:
  # In your own project: {git: URL, revision: the version that you installed}
  - local: ../..
