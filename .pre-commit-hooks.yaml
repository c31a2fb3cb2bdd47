# Serial, because parallel runs would each index the project, and read files that another is fixing.
# `-I` keeps the repository's modules off the import path, even where PYTHONPATH has them.
- id: tf-graphlint
  name: tf-graphlint
  description: Find TensorFlow code that breaks once it is traced
  entry: python -I -m tf_graphlint check --force-exclude
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: tf-graphlint-fix
  name: tf-graphlint --fix
  description: Apply the safe fixes to TensorFlow code that breaks once it is traced, and report the rest
  entry: python -I -m tf_graphlint check --force-exclude --fix
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
