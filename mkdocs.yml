site_name: pathgen
theme: readthedocs
use_directory_urls: false
extra_css: [site.css]
exclude_docs: |
  scripts/
  !/templates/
hooks: [docs/scripts/hooks.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_source: false
            members: false
            # A msgspec Struct's arguments are in no signature that can be read from the source.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: index.md
  - Tutorials: [tutorials/training-data.md, tutorials/audit.md, tutorials/listening.md, tutorials/trajectories.md, tutorials/building.md, gallery.md]
  - Making data: [commands.md, rules.md, proofs.md, natural.md, motion.md, templates.md, trajectories.md, maps.md, lerobot.md, trainers.md, video.md, continuous-training.md]
  - Testing text and agents: [audit.md, language.md, scores.md, continuous.md, language-models.md, pictures.md]
  - Our agents: [agents.md, agent-results.md]
  - Reference: [glossary.md, python.md, api.md, data.md, performance.md]
  - Project: [architecture.md, CONTRIBUTING.md, CHANGELOG.md]
