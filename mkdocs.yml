site_name: asknext
strict: true
use_directory_urls: false
hooks: [tools/site_hooks.py]
theme:
  name: readthedocs
  # Otherwise each page would fetch a script from another site.
  highlightjs: false
extra_css: [site.css]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: |
  /benchmarks/
  /examples/
  /src/
nav:
  - Home: index.md
  - Tutorials:
      - tutorials/label-texts.md
      - tutorials/evaluate-a-model.md
      - tutorials/find-wrong-labels.md
  - How to learn:
      - how-to/tables.md
      - how-to/texts.md
      - how-to/fields.md
      - how-to/crowds.md
      - how-to/graph.md
      - how-to/sensors.md
      - how-to/models.md
      - how-to/rows.md
  - How to measure:
      - how-to/measure.md
      - how-to/benchmark.md
  - How to find:
      - how-to/find.md
  - For any job:
      - how-to/sheets.md
      - how-to/label.md
      - how-to/report.md
  - Reference:
      - reference/commands.md
      - reference/files.md
      - reference/criteria.md
      - Python: reference/python.md
      - reference/glossary.md
      - CHANGELOG.md
  - Methods:
      - methods/methods.md
      - methods/benchmarks.md
      - methods/papers.md
      - methods/architecture.md
      - methods/contributing.md
