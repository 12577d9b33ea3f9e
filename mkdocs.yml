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
  /examples/
  /src/
nav:
  - Home: index.md
  - Tutorials:
      - tutorials/crowd-labels.md
      - tutorials/evaluate-a-model.md
      - tutorials/find-wrong-labels.md
      - tutorials/label-texts.md
      - tutorials/monitoring-network.md
  - Kinds of data:
      - ratings.md
      - labels.md
      - predictions.md
      - features.md
      - texts.md
      - graph.md
      - sensors.md
      - markov.md
      - gaussian.md
      - draws.md
      - rows.md
  - Look-up:
      - label.md
      - finding.md
      - sheets.md
      - loop.md
      - report.md
      - commands.md
      - files.md
      - criteria.md
      - python.md
      - Python reference: reference.md
      - glossary.md
  - Background:
      - methods.md
      - benchmarks.md
      - papers.md
      - architecture.md
      - contributing.md
      - CHANGELOG.md
